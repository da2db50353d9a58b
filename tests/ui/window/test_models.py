"""Choosing a local model, and seeing how it works."""

from contextlib import asynccontextmanager

from tests.providers.imitations import LmStudio
from tests.providers.loopback import says
from tests.ui.window.sample import FIXED
from tests.ui.window.user import at_the_window


@asynccontextmanager
async def lm_studio_with_nothing_loaded(home):
    server = await LmStudio().start()
    usage = {"prompt_tokens": 4000, "completion_tokens": 96}
    server.routes[server.chat_path] = lambda _: says(f"```python\n{FIXED}```", usage=usage)
    (home / "config.toml").write_text(
        f'discover = false\n[providers.box]\nkind = "lmstudio"\nbase_url = "{server.url}"'
    )
    try:
        yield server
    finally:
        await server.stop()


async def test_with_nothing_loaded_the_window_asks_once_which_model_to_load(home, project):
    async with lm_studio_with_nothing_loaded(home) as server, at_the_window(project) as user:
        await user.sees(lambda: user.bench.catalog and user.bench.catalog.models)
        await user.starts("Fix add")
        await user.chooses("Model", "box/gemma", await user.dialog("Which model"))
        await user.finishes("Load it and start")
        await user.sees_the_run("Done, verified")
        await user.reads(user.interior.run.transcript, "25% of its 16,384-token window")
        await user.reads(user.interior.run.transcript, "editing calc.py")
        server.loaded.clear()
        await user.starts("Fix add again")
        await user.sees(lambda: len(server.chats) == 2)
        assert ([chat["model"] for chat in server.chats], user.dialogs) == (["gemma"] * 2, [])
