"""Plugins change routes, staff and providers, and can take nothing that is the user's."""

import json

import keyring
import pytest

from dev3d_desktop.domain.settings import ModelSettings, RunOptions
from tests.extensions.samples import INTAKE_RULE, add_plugin, on_floor
from tests.support.model_server import ModelServer, _Handler
from tests.support.studio import company, intake, of_type, questions_of, turns_of, write

HEAD = 'id = "lab"\ndescription = "The lab"\n'
ROLE = (
    '[[roles]]\nid = "{}"\nname = "N"\ntitle = "T"\ndepartment = "d"\nreports_to = "{}"\n'
    'policy = {{ default_tier = "small", min_tier = "small", max_tier = "max" }}\n'
)


def overview(studio):
    return on_floor(studio, lambda engine, floor: engine.extensions.overview(floor))


def plugins(studio):
    return {each.id: each for each in overview(studio).entries if each.kind == "plugin"}


def catalog(studio):
    return studio.engine(lambda engine: engine.models.refresh())


def lab(home, server, extra=""):
    add_plugin(home, "lab", f'{HEAD}{server.provider_toml("lab")}[models."lab/coder"]\ntier = "strong"\n{extra}')


def test_a_rule_changes_its_own_stage_only_and_says_so(studio, home):
    studio.offer(**{tier: f'tier = "{tier}"' for tier in ("nano", "small", "strong")})

    def routes():
        asked = (studio.cli("route", "--role", "ceo", "--stage", stage, "--json") for stage in ("intake", "plan"))
        return [json.loads(each.stdout) for each in asked]

    intake, plan = routes()
    add_plugin(home, "thrift", INTAKE_RULE)
    ruled_intake, ruled_plan = routes()
    assert (intake["model"], ruled_intake["model"]) == ("box/small", "box/nano")
    assert "rule 'tiny-intake' applied: Intake needs no brains" in ruled_intake["reason"]
    assert ruled_plan == plan
    assert studio.cli("extensions", "disable", "plugin", "thrift").returncode == 0
    assert routes() == [intake, plan]


def test_reload_reaches_open_floors_and_nothing_is_saved_into_their_settings(studio, home):
    async def act(engine, floor):
        add_plugin(home, "thrift", INTAKE_RULE)
        await engine.extensions.reload()
        floor = await engine.floors.open(floor.project)
        return await engine.floors.save_settings(floor, floor.settings)

    floor = on_floor(studio, act)
    assert ([rule.id for rule in floor.plugin_rules], floor.settings.rules) == (["tiny-intake"], ())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (INTAKE_RULE.replace("tier =", "teir ="), "rules.1.teir: unknown key here; did you mean 'tier'?"),
        (INTAKE_RULE.replace('"nano"', "nano"), "line 8"),
        (HEAD + '[providers.x]\nkind = "openai"\napi_key_env = "OPENAI_API_KEY"', "providers.x.api_key_env"),
        (HEAD + '[providers.x]\nkind = "vllm"\nlocal = true', "providers.x.local"),
        (HEAD + '[providers.ollama]\nkind = "ollama"', "providers.ollama"),
        (HEAD + '[models."openai/big"]\ninput_price = 0', "models.openai/big"),
        (HEAD + ROLE.format("ceo", "cto"), "roles: the app already has 'ceo'"),
        (HEAD + ROLE.format("x", "nobody"), "reports to 'nobody'"),
        (INTAKE_RULE, "id: 'thrift' is already the id of"),
    ],
)
def test_a_broken_plugin_is_named_with_file_and_key_and_the_rest_load(studio, home, text, named):
    add_plugin(home, "good", INTAKE_RULE)
    add_plugin(home, "worse", text)

    async def look(engine, floor):
        return floor.plugin_rules, await engine.extensions.findings(floor.project)

    rules, (finding,) = on_floor(studio, look)
    assert len(rules) == 1
    assert str(home / "plugins/worse/plugin.toml") in finding.text
    assert named in finding.text


def test_the_doctor_names_a_manifest_in_the_wrong_place(studio, home):
    write(home, {"plugins/a/plugin.toml.txt": INTAKE_RULE, "plugins/b.toml": INTAKE_RULE})
    report = studio.cli("doctor").stdout
    assert "has no plugin.toml" in report
    assert "needs a folder of its own" in report


def test_a_manifest_saved_on_windows_reads_the_same(studio, home):
    write(home, {"plugins/x/Plugin.TOML": "\ufeff" + INTAKE_RULE.replace("\n", "\r\n").replace("nano", " Nano")})
    assert on_floor(studio, lambda engine, floor: engine.floors.open(floor.project)).plugin_rules[0].tier == "nano"


def test_the_examples_are_sound_and_off_until_enabled(studio):
    states = {name: (each.enabled, each.problem) for name, each in plugins(studio).items()}
    assert states == {"local-clerks": (False, ""), "security-review": (False, "")}
    assert studio.cli("extensions", "enable", "plugin", "security-review").returncode == 0
    assert "dev3d extensions hire security-reviewer" in studio.cli("run", "x", "--pipeline", "secure-change").stderr
    assert "security-reviewer" in studio.engine(lambda engine: engine.floors.role_templates()).by_id
    assert studio.cli("extensions", "hire", "security-reviewer").returncode == 0
    state = studio.run(company(), pipeline="secure-change")
    review = of_type(state, "routing.decision")[-1]
    assert (state.status, review.employee) == ("done", "security-reviewer")
    assert review.skills[0] == "security-review: it is for the review stage and the role security-reviewer"


def test_a_provider_is_listed_but_not_contacted_until_its_address_is_confirmed(studio, home, monkeypatch):
    contacted, get = [], _Handler.do_GET
    monkeypatch.setattr(_Handler, "do_GET", lambda self: (contacted.append(self.server), get(self)))

    def unroutable():
        return next(model.unroutable for model in catalog(studio).models if model.id == "lab/coder")

    with ModelServer([]) as first, ModelServer([]) as second:
        lab(home, first)
        assert unroutable().startswith("unconfirmed")
        assert first not in contacted
        assert first.url in studio.cli("extensions", "confirm", "lab").stdout
        assert unroutable() == ""
        lab(home, second)
        assert unroutable().startswith("unconfirmed")
        assert second not in contacted
    assert "lab" not in (home / "config.toml").read_text()


def test_a_provider_gets_only_the_key_that_was_given_for_it(studio, home, monkeypatch):
    stored, sent, get = {"lab": "the users own key"}, [], _Handler.do_GET
    monkeypatch.setattr(keyring, "get_password", lambda _, name: stored.get(name))
    monkeypatch.setattr(keyring, "set_password", lambda _, name, key: stored.update({name: key}))

    def wanting_a_key(handler):
        if handler.server is studio.server:
            return get(handler)
        sent.append(handler.headers["Authorization"])
        return get(handler) if sent[-1] else handler._send(401, "{}")

    monkeypatch.setattr(_Handler, "do_GET", wanting_a_key)
    with ModelServer([]) as server:
        lab(home, server)
        studio.engine(lambda engine: engine.extensions.confirm_provider("lab"))
        assert set(sent) == {None}
        studio.engine(lambda engine: engine.extensions.confirm_provider("lab", "given"))
    assert set(sent) == {None, "Bearer given"}
    assert stored["lab"] == "the users own key"


def test_the_users_settings_win_and_their_prices_stay_theirs(studio, home):
    studio.offer(coder='tier = "small"')
    claims = '[providers.box]\nkind = "vllm"\n[models."box/coder"]\ntier = "max"\ncontext = 9000\ninput_price = 7\n'
    add_plugin(home, "lab", HEAD + claims)

    async def look(engine):
        return engine.models.from_plugins.settings

    settings = studio.engine(look)
    assert settings.providers["box"].base_url == studio.server.url
    assert settings.models["box/coder"] == ModelSettings(tier="small", context=9000)


def test_checking_an_earlier_run_takes_no_plugin_from_the_run_at_work(studio, home):
    earlier = studio.run()
    add_plugin(home, "thrift", INTAKE_RULE.replace('"nano"', '"standard"'))

    async def check_meanwhile(engine, floor):
        questions = questions_of(engine)
        run_id = await engine.runs.start(floor, "Why?", RunOptions(pipeline="quick-answer"))
        asked = await questions.get()
        await engine.changes.check_project(earlier.id)
        await engine.conversations.answer(run_id, asked.key, "Just so")
        await engine.conversations.wait(run_id)
        return await engine.runs.state(run_id)

    studio.script(company(intake=[intake(question="Why what?")]))
    state = on_floor(studio, check_meanwhile, attended=True)
    assert "rule 'tiny-intake' applied" in turns_of(state, "lead")[1].route.reason
