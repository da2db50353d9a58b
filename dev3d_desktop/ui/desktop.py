"""The user's other programs."""

import asyncio
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QProcess, QProcessEnvironment, QUrl
from PySide6.QtGui import QDesktopServices

from dev3d_desktop.domain.errors import UserError

Program = Literal["editor", "terminal", "file manager"]

_TERMINALS = {
    "darwin": ["open -a Terminal ."],
    "win32": ["wt -d .", "cmd /c start cmd"],
    "linux": ["x-terminal-emulator", "gnome-terminal", "konsole", "xfce4-terminal", "kitty", "alacritty", "xterm"],
}
_COMMANDS = {
    "editor": ["code .", "codium .", "cursor .", "zed .", "subl .", "idea .", "kate ."],
    "terminal": _TERMINALS.get(sys.platform, _TERMINALS["linux"]),
}


async def open_folder(folder: Path, program: Program, key_variables: Iterable[str]) -> None:
    if program == "file manager" and QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
        return
    environment = QProcessEnvironment.systemEnvironment()
    for name in key_variables:
        environment.remove(name)
    for command in _COMMANDS.get(program, ()):
        name, *arguments = command.split()
        if found := await asyncio.to_thread(shutil.which, name):
            process = QProcess()
            process.setProcessEnvironment(environment)
            process.setProgram(found)
            process.setArguments(arguments)
            process.setWorkingDirectory(str(folder))
            if process.startDetached():
                return
    raise UserError(f"No {program} was found to start. The copy is in {folder}")
