"""Visits every page and dialog, empty and full. As a program, it saves a picture of each."""

import argparse
import asyncio
import json
import os
import tempfile
from pathlib import Path

from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.office.view import OfficeView
from tests.extensions.samples import UNRULY
from tests.support.display import virtual_display
from tests.support.model_server import ModelServer, call, say
from tests.ui.window.looks import MARKED_UP
from tests.ui.window.sample import FIXED, Script, make_project
from tests.ui.window.user import at_the_window

LONG_NAME = "qwen3-coder-30b-a3b-instruct-unsloth-dynamic-q4_k_xl"
MODELS = ("small", LONG_NAME)
PRICES = "".join(
    f'[models."box/{name}"]\ntier = "{tier}"\ncontext = 64000\ninput_price = {price}\noutput_price = {price}\n'
    for name, tier, price in zip(MODELS, ("small", "standard"), (0.1, 1), strict=True)
)
PAGES = {"review": "Ctrl+2", "activity": "Ctrl+3", "costs": "Ctrl+4", "person": "Ctrl+7", "office": "Ctrl+1"}


class Tour:
    def __init__(self, user, look):
        """`look` is awaited with a name and the window or dialog at each stop."""
        self.user, self._look = user, look

    async def stop(self, name):
        await self._look(name, (self.user.dialogs or [self.user.window])[-1])

    async def pages(self, state):
        for name, keys in PAGES.items():
            await self.user.presses(keys)
            if (state, name) == ("full", "costs"):
                await self.user.sees(lambda: self.user.interior.costs.chart)
            await self.stop(f"{state}-{name}")

    async def dialog(self, state, action, title):
        await self.user.jumps_to(f"action {action}")
        dialog = await self.user.dialog(title)
        name = f"{state}-{action.split()[0]}"
        for tab in [dialog.tabs.tabText(at) for at in range(dialog.tabs.count())] if hasattr(dialog, "tabs") else [""]:
            if tab:
                await self.user.opens_tab(tab, dialog)
            await self.stop(f"{name} {tab}".strip().lower().replace(" ", "-"))
        await self.leave()

    async def inner_dialog(self, name, button, title):
        await self.user.clicks(button, self.user.dialogs[-1])
        await self.user.dialog(title)
        await self.stop(name)

    async def leave(self):
        dialog = self.user.dialogs[-1]
        dialog.reject()
        await self.user.returns_to((self.user.dialogs or [self.user.window])[-1])


async def empty_tour(size, look):
    async with at_the_window(size=size) as user:
        tour = Tour(user, look)
        await user.presses("Ctrl+I")
        await tour.pages("empty")
        for action, title in {"settings": "Settings", "extensions": "Extensions", "add a prov": "Add a prov"}.items():
            await tour.dialog("empty", action, title)


async def full_tour(size, look, project, script):
    script.chat = f"{MARKED_UP}\n\n- A **list** with `code`\n\n```python\ndef add(a, b):\n    return a + b\n```"
    script.build = [
        call("ask_user", question=f"Should add accept strings too? {MARKED_UP}"),
        call("write_file", path="calc.py", content=f"{FIXED}# {MARKED_UP}\n"),
        call("write_file", path="docs/a/rather/deep/folder/with_a_long_name_for_a_file_of_notes.md", content="Adds.\n"),
        say(MARKED_UP),
    ]
    async with at_the_window(project, size=size) as user:
        tour, interior = Tour(user, look), user.interior
        await user.starts(f"Fix add. {MARKED_UP}")
        await user.sees_the_run("Running")
        await user.types("Brief", "Then write the docs, at such length that this line has to give way", enter=True)
        await user.finds("Your answer")
        await tour.stop("full-question")
        await user.clicks("Remove from the queue")
        await user.types("Your answer", "No", enter=True)
        await user.sees_the_run("Done, verified")
        await user.clicks_link(interior.run.transcript, "calc.py")
        await user.reads(interior.run.transcript, f"# {MARKED_UP}")
        await user.clicks_in_org_chart("backend-dev-1")
        await user.reads(interior.person.details, "<b>loud</b>")
        await user.presses("Ctrl+M")
        await tour.stop("full-silent-thread")
        await user.types("Direct message", "Hello", enter=True)
        await user.reads(interior.chat.transcript, MARKED_UP)
        await user.finds("Retry")
        await tour.stop("full-thread")
        await user.presses("Ctrl+6")
        await tour.pages("full")
        await user.presses("Ctrl+Shift+R")
        await tour.stop("full-replay")
        await user.presses("Ctrl+Shift+L")
        await _full_dialogs(tour)
        await user.presses("Ctrl+2")
        await user.presses("Ctrl+6")
        await user.clicks("Apply this file")
        await user.finds("Check my files now")
        await user.opens_tab("Check")
        await tour.stop("full-partly-applied")


async def _full_dialogs(tour):
    user = tour.user
    for action, title in {
        "settings": "Settings",
        "pipelines": "Pipelines",
        "edit this": "Edit ",
        "inspect": "Why",
        "hire": "Hire",
        "let this": " go?",
        "discard": "Discard",
        "commit it": "Commit",
        "jump to": "Jump",
    }.items():
        await tour.dialog("full", action, title)
    await user.presses("Ctrl+,")
    await user.opens_tab("Models", await user.dialog("Settings"))
    await user.clicks_row(await user.finds("Catalog", user.dialogs[-1]), lambda model: LONG_NAME in model.id)
    await tour.inner_dialog("full-correct", "Correct…", "Correct")
    await tour.leave()
    await tour.leave()

    await user.jumps_to("action extensions")
    page = await user.dialog("Extensions")
    await user.opens_tab("MCP servers", page)
    await tour.inner_dialog("full-add-server", "Add…", "Add MCP")
    await user.types("JSON", json.dumps({"mcpServers": {"odd": UNRULY}}), user.dialogs[-1])
    await user.finishes("Add")
    await tour.inner_dialog("full-grant", "Grant tools…", "Grant tools")
    await tour.leave()
    await user.opens_tab("Memory", page)
    await tour.inner_dialog("full-add-fact", "Add…", "Add a fact")
    await user.types("Fact", MARKED_UP, user.dialogs[-1])
    await user.finishes("Save")
    await tour.leave()
    await tour.dialog("full", "extensions", "Extensions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    parser.add_argument("--size", default="1280x720")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    size, script = tuple(map(int, options.size.split("x"))), Script()

    async def photograph(name, window):
        await asyncio.sleep(0.7)
        if view := window.findChild(OfficeView):
            for _ in range(6):
                view.advance(0.3)
        window.grab().save(str(options.folder / f"{name}.png"))

    with tempfile.TemporaryDirectory() as folder, virtual_display(), ModelServer(script, MODELS) as server:
        home, project = Path(folder), make_project(Path(folder, "calc"))
        home = home / "home"
        home.mkdir()
        settings = f'discover = false\ntheme = "{options.theme}"\n'
        os.environ.update(DEV3D_HOME=str(home), DEV3D_SKILLS=str(home / "skills"))
        create_application().setQuitOnLastWindowClosed(False)
        (home / "config.toml").write_text(settings)
        run_on_qt_loop(empty_tour(size, photograph))
        (home / "config.toml").write_text(settings + server.provider_toml() + PRICES)
        run_on_qt_loop(full_tour(size, photograph, project, script))


if __name__ == "__main__":
    main()
