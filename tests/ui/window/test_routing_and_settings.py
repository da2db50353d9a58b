import csv

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget

from tests.extensions.samples import add_skill
from tests.support.model_server import ModelServer
from tests.ui.window.user import at_the_window


async def test_the_inspector_reroutes_a_turn_without_a_call(project, server, tmp_path):
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        calls = len(server.requests)
        await user.clicks_link(user.interior.run.transcript, "box/standard")
        inspector = await user.dialog("got this model")
        await user.reads(inspector.facts, "Actual: $")
        await user.reads(inspector.facts, "Estimated: at most $")
        assert [each.model for each in inspector.candidates.rows] == ["box/standard", "box/small"]
        assert "against the chosen" in inspector.candidates.rows[1].reason
        assert len(inspector.chart.plot.listDataItems()) == sum(len(each.terms) for each in inspector.candidates.rows)
        await user.chooses("Posture", "cheap", inspector)
        await user.reads(inspector.verdict, "would have gone to box/small")
        await user.finishes("Close")
        assert len(server.requests) == calls

        costs = user.interior.costs
        await user.opens_tab("Routing and cost")
        await user.reads(costs.facts, f"{calls} calls")
        assert [share.name for share in costs.shares["stage"].rows] == ["build"]
        assert costs.shares["model"].rows[0].tokens == sum(read + written for _, read, written in server.billed)
        await user.clicks("Export CSV…")
        await user.picks_path("Export", tmp_path / "spend.csv")
        await user.sees((tmp_path / "spend.csv").exists)
        assert len(list(csv.DictReader((tmp_path / "spend.csv").read_text().splitlines()))) == calls

        await user.chooses("Posture", "cheap")
        await user.sees(lambda: user.bench.current.floor.posture == "cheap")
        await user.presses("Ctrl+N")
        await user.starts("Fix add again")
        await user.sees(lambda: server.requests[-1]["model"] == "small")


async def test_a_provider_is_tested_added_corrected_and_removed(home, project, script):
    with ModelServer(script) as server:
        async with at_the_window(project) as user:
            await user.reads(user.interior.notices.standing.text, "No model is ready")
            await user.sees(lambda: "offline" in user.interior.org.items["ceo"].text(0))
            await user.clicks("Settings")
            settings = await user.dialog("Settings")
            await user.clicks("Add…", settings)
            sheet = await user.dialog("Add a provider")
            await user.chooses("Kind", "openai-compatible", sheet)
            await user.clicks("Test the connection", sheet)
            await user.reads(sheet.fault, "“Address”")
            await user.types("Name", "box", sheet)
            await user.types("Address", server.url, sheet)
            await user.clicks("Test the connection", sheet)
            await user.reads(sheet.connected, "It offers 1 model.")
            await user.types("API key", "made-up-key", sheet)
            await user.clicks("Save", sheet)
            await user.reads(sheet.fault, "no usable keyring")
            await user.types("API key", "", sheet)
            await user.finishes("Save")
            await user.sees(lambda: "idle" in user.interior.org.items["ceo"].text(0))

            await user.opens_tab("Models", settings)
            await user.clicks_row(await user.finds("Catalog", settings), lambda model: model.id == "box/coder")
            await user.clicks("Correct…", settings)
            await user.types("Context window", "12345", await user.dialog("Correct box/coder"))
            await user.finishes("Save")
            assert user.bench.catalog.models[0].context == 12345
            assert "made-up-key" not in (home / "config.toml").read_text()

            await user.opens_tab("Providers", settings)
            await user.clicks_row(await user.finds("Providers", settings), lambda listed: listed.id == "box")
            await user.clicks("Remove…", settings)
            await user.dialog("Remove box")
            await user.finishes("Remove")
            assert not user.bench.catalog.servers


async def test_a_floors_settings_reach_the_next_run(project, server):
    async with at_the_window(project) as user:
        await user.presses("Ctrl+,")
        settings = await user.dialog("Settings")
        await user.opens_tab("This floor", settings)
        await user.types("Checks", "python3 -B check.py", settings)
        await user.chooses("Remote models", "never", settings)
        await user.types("Dollars a run", "-1", settings)
        await user.clicks("Save", settings)
        await user.reads(settings.fault, "Dollars a run: Input should be greater than or equal to 0")
        await user.types("Dollars a run", "0.5", settings)
        await user.opens_tab("Grants", settings)
        await user.types("Variables", "CALC_MODE", settings)
        await user.finishes("Save")
        saved = (await user.bench.engine.floors.open(project)).settings
        assert (saved.budget_usd, saved.remote, saved.grants.env) == (0.5, "never", ("CALC_MODE",))
        await user.reads(user.interior.office.brief.form.outlook, "Check: python3 -B check.py")
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        assert user.bench.run.check.source == "floor"


async def test_people_are_hired_edited_filtered_and_let_go(project, server):
    async with at_the_window(project) as user:
        org = user.interior.org
        await user.clicks("Hire")
        await user.clicks("Next", await user.dialog("Hire someone"))
        sheet = await user.dialog("Hire a ")
        await user.reads(sheet.preview, "box/standard")
        await user.chooses("Usual tier", "small", sheet)
        await user.reads(sheet.preview, "maps to small")
        await user.types("Name", "Kit Newman", sheet)
        await user.chooses("Manager", "qa-lead", sheet)
        await user.finishes("Hire")
        await user.sees(lambda: "backend-dev-3" in org.items)
        assert org.items["backend-dev-3"].parent() is org.items["qa-lead"]
        assert user.interior.office.view.scene.number_of("backend-dev-3") is not None

        await user.types("Filter people", "newman")
        assert {name for name, item in org.items.items() if not item.isHidden()} == {
            "ceo",
            "cto",
            "qa-lead",
            "backend-dev-3",
        }
        await user.types("Filter people", "")

        await user.clicks_in_org_chart("backend-dev-1")
        await user.presses("F2")
        sheet = await user.dialog("Edit ")
        await user.clicks("Write files", sheet)
        await user.reads(sheet.warning, "solo")
        await user.finishes("Cancel")

        await user.clicks_in_org_chart("qa-lead")
        await user.jumps_to("let this person go")
        assert "code-change" in user.text_of(await user.dialog(" go?"))
        await user.finishes("Let go")
        await user.sees(lambda: "qa-lead" not in org.items)
        assert org.items["backend-dev-3"].parent() is org.items["cto"]


async def test_a_granted_skill_reaches_that_persons_turns(home, project, server):
    add_skill(home / "skills", "haiku", "Comment in verse.", "Five, seven, five.")
    async with at_the_window(project) as user:
        await user.clicks_in_org_chart("backend-dev-1")
        await user.presses("F2")
        skills = await user.finds("Skills always given", await user.dialog("Edit "), QListWidget)
        QTest.keyClicks(skills, "haiku")
        QTest.keyClick(skills, Qt.Key.Key_Space)
        await user.finishes("Save")
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.clicks_in_org_chart("cto")
        await user.clicks_in_org_chart("backend-dev-1")
        await user.reads(user.interior.person.details, "haiku: you granted it to this person")
        assert "Five, seven, five." in server.requests[0].text


async def test_an_edited_pipeline_is_checked_saved_and_run(project, server):
    async with at_the_window(project) as user:
        await user.jumps_to("pipelines")
        sheet = await user.dialog("Pipelines")
        await user.chooses("Pipeline to edit", "solo", sheet)
        await user.types("Name", "mine", sheet)
        await user.types("Owners", "ceo", sheet)
        await user.reads(sheet.warning, "write grant")
        await user.types("Owners", "frontend-dev-2", sheet)
        await user.clicks("Add a stage", sheet)
        await user.clicks("Move this stage down", sheet.rows[0])
        await user.reads(sheet.warning, "must be the last stage")
        await user.clicks("Remove this stage", sheet.rows[0])
        await user.finishes("Save")
        await user.starts("Fix add", "mine")
        await user.sees_the_run("Done, verified")
        assert {turn.started.employee for turn in user.bench.run.turns.values()} == {"frontend-dev-2"}
