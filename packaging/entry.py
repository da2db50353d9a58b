"""Where the bundled app starts."""

from dev3d_desktop.__main__ import main

main()
