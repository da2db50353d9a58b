import json

from tests.extensions.samples import UNRULY, add_plugin
from tests.ui.window.user import at_the_window


async def test_plugins_are_turned_on_and_reloaded(home, project, server):
    async with at_the_window(project) as user:
        await user.jumps_to("Extensions")
        page = await user.dialog("Extensions")
        plugins = page.lists["plugin"]
        await user.clicks_row(plugins.table, lambda entry: "security" in entry.id)
        shipped = set(user.bench.current.floor.pipelines)
        await user.clicks("Turn on", page)
        await user.sees(lambda: plugins.table.current.enabled and set(user.bench.current.floor.pipelines) > shipped)

        add_plugin(home, "mine", 'id = "mine"\ndescription = "x"\ncolour = 1\n')
        await user.clicks("Reload all", page)
        await user.clicks_row(plugins.table, lambda entry: entry.id == "mine")
        await user.reads(plugins.details, "colour: unknown key")

        add_plugin(home, "mine", f'id = "mine"\ndescription = "x"\n{server.provider_toml("theirs")}')
        await user.clicks("Reload all", page)
        await user.clicks("Confirm provider…", page)
        await user.dialog("Confirm a plugin's provider")
        await user.finishes("Confirm")
        await user.sees(lambda: any(m.provider == "theirs" and not m.unroutable for m in user.bench.catalog.models))


async def test_a_server_is_pasted_granted_and_removed(project, server):
    async with at_the_window(project) as user:
        await user.jumps_to("Extensions")
        page = await user.dialog("Extensions")
        await user.opens_tab("MCP servers", page)
        await user.clicks("Add…", page)
        await user.types("JSON", json.dumps({"mcpServers": {"odd": UNRULY}}), await user.dialog("Add MCP"))
        await user.finishes("Add")
        await user.clicks("Grant tools…", page)
        grants = await user.dialog("Grant tools of odd")
        tool = (await page.extensions.server_tools("odd"))[0].name
        await user.chooses("Person", "researcher", grants)
        await user.clicks(tool, grants)
        await user.finishes("Save")
        assert (await page.extensions.overview(page.floor)).floor.tools == {"researcher": (f"odd/{tool}",)}
        await user.clicks("Remove…", page)
        await user.dialog("Remove odd")
        await user.finishes("Remove")
        await user.sees(lambda: not page.lists["server"].table.rows)


async def test_a_fact_is_written_reaches_a_turn_and_is_deleted(project, server):
    async with at_the_window(project) as user:
        for action in ("Add…", "Delete…"):
            await user.jumps_to("Extensions")
            page = await user.dialog("Extensions")
            await user.opens_tab("Memory", page)
            if action == "Add…":
                await user.clicks(action, page)
                await user.types("Fact", "Subtraction lives in calc", await user.dialog("Add a fact"))
                await user.finishes("Save")
                await user.finishes("Close")
                await user.starts("Fix the subtraction bug")
                await user.sees_the_run("Done, verified")
                await user.clicks_in_org_chart("backend-dev-1")
                await user.reads(user.interior.person.details, "debugging")
        assert "Subtraction lives in calc" in server.requests[0].prompt
        await user.clicks_row(page.facts.table, lambda fact: True)
        await user.clicks("Delete…", page)
        await user.dialog("Delete this fact")
        await user.finishes("Delete")
        assert not page.facts.table.rows
