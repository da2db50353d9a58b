"""Where the bundled app starts."""

from dev3d_desktop.cli.main import main

main()
