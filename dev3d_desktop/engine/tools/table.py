"""The sets of built-in tools that turns are offered. A new tool goes into each set whose turns should have it."""

from typing import Any

from dev3d_desktop.engine.tools import colleagues, commands, files, web
from dev3d_desktop.engine.tools.tool import Tool

Tools = tuple[Tool[Any], ...]

READING: Tools = (files.LIST_DIR, files.READ_FILE, files.SEARCH)
RESEARCHING: Tools = (*READING, web.FETCH_PAGE)
PLANNING: Tools = (*READING, colleagues.ASK_USER)
EDITING: Tools = (*READING, files.WRITE_FILE, files.EDIT_FILE, commands.RUN_SHELL)
BUILDING: Tools = (*EDITING, commands.INSTALL, colleagues.ASK_USER)
BUILDING_ALONE: Tools = (*BUILDING, colleagues.CALL_COMPANY)
"""For an engineer who started with no intake."""
