# PyInstaller's recipe for a self-contained folder, and on macOS an app bundle. `packaging/build` runs it.
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

from dev3d_desktop.workspace.code.languages import LANGUAGES

root = Path(SPECPATH).parent
grammars = {language.grammar.partition(".")[0] for language in LANGUAGES}
analysis = Analysis(
    [str(root / "packaging" / "entry.py")],
    pathex=[str(root)],
    datas=[(str(root / "resources"), "dev3d_desktop/_resources"), *copy_metadata("dev3d-desktop", recursive=True)],
    hiddenimports=[*collect_submodules("dev3d_desktop"), *collect_submodules("OpenGL.platform"), *grammars],
    excludes=["tkinter", "pytest", "mypy", "hypothesis", "huggingface_hub", "setuptools"],
)
# The graphics driver is the system's, and must get the system's C++ runtime and X libraries with it.
SYSTEM_LIBRARIES = ("libstdc++", "libgcc_s", "libX11", "libxcb-glx", "libgbm", "libdrm", "libfontconfig", "libfreetype")
binaries = [each for each in analysis.binaries if not Path(each[0]).name.startswith(SYSTEM_LIBRARIES)]

code = PYZ(analysis.pure)
programs = [EXE(code, analysis.scripts, exclude_binaries=True, name="dev3d", console=True)]
if sys.platform != "linux":  # there, a program has either a console or none
    programs.append(EXE(code, analysis.scripts, exclude_binaries=True, name="dev3d-window", console=False))
folder = COLLECT(*programs, binaries, analysis.datas, name="dev3d")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="dev3d.app",
        bundle_identifier="app.dev3d.desktop",
        version=version("dev3d-desktop"),
        info_plist={"CFBundleExecutable": "dev3d-window", "NSHighResolutionCapable": True},
    )
