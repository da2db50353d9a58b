"""Budgets, failover, privacy and what routing learns."""

import asyncio
import csv
import re

import pytest

from dev3d_desktop.domain.settings import FloorSettings, RunOptions
from tests.benchmarks.budget import simulate
from tests.support.model_server import ModelServer, call, http_error
from tests.support.studio import CHECK, DONE, FIX, NOTE, company, of_type, questions_of, turns_of

PRICED = "input_price = 10\noutput_price = 10"


def served(studio):
    return [request["model"] for request in studio.server.requests]


def bill(studio):
    return sum(read + written for _, read, written in studio.server.billed) * 10 / 1e6


def floor_query(studio, name, *args):
    async def query(engine):
        return await getattr(engine.insights, name)(await engine.floors.open(studio.project), *args)

    return studio.engine(query)


def test_out_of_money_pauses_before_the_call_and_a_larger_budget_goes_on(studio):
    studio.offer(coder=PRICED)
    state = studio.run([FIX | {"tokens": 4000}, DONE], budget_usd=0.1)
    assert (state.status, state.result.waits_for, state.result.files) == ("paused", "budget", ("calc.py",))
    assert len(studio.server.requests) == 1
    state = studio.go_on(state, budget_usd=1)
    assert state.verified
    assert state.result.spent_usd == pytest.approx(bill(studio))


def test_a_direct_thread_counts_against_the_floors_budget(studio):
    studio.offer(coder=PRICED)
    studio.floor_file("floor.toml", "monthly_budget_usd = 0.12")
    studio.script([DONE | {"tokens": 4000}])
    assert [studio.ask("Hello").status for _ in range(3)] == ["done", "done", "paused"]
    assert "monthly budget" in studio.run().result.summary
    assert bill(studio) <= 0.12


def test_a_forecast_gives_a_time_only_once_runs_here_have_been_timed(studio):
    def forecast():
        return str(floor_query(studio, "forecast", "Fix add."))

    assert forecast() == "free"
    studio.offer(coder=PRICED)
    assert re.fullmatch(r"\$[\d.]+ to \$5.00 \(a rough guess\)", forecast())
    for _ in range(3):
        studio.run([FIX, DONE])
    assert forecast().endswith(" min (from 3 runs here)")


def test_simulated_runs_never_pass_their_budget(tmp_path):
    assert simulate(range(12), tmp_path)["faults"] == []


def test_a_busy_server_is_retried_after_the_time_it_asks_for(studio):
    state = studio.run([http_error(429, Retry_After="1"), FIX, DONE])
    assert state.verified
    assert [event.retry_in_s for event in of_type(state, "model.failed")] == [1]
    assert studio.server.arrivals[1] - studio.server.arrivals[0] >= 1


def test_a_failing_model_falls_back_with_the_attempt_on_record(studio):
    studio.offer(a="", b="")
    state = studio.run(lambda r: http_error(400, "no template") if r["model"] == "a" else [FIX, DONE][r.step])
    finished = of_type(state, "turn.finished")[0]
    assert (finished.route.model, finished.served_by, len(finished.attempts)) == ("box/a", "box/b", 1)
    assert finished.attempts[0].startswith("box/a: ")


def test_with_every_server_down_the_run_pauses_and_later_goes_on(studio):
    with ModelServer([]) as gone:
        gone.configure(studio.home)
    state = studio.run()
    assert (state.status, state.result.waits_for) == ("paused", "server")
    studio.server.configure(studio.home)
    assert studio.go_on(state).verified


def test_an_open_engine_goes_on_by_itself_after_a_restart_instead_of_dropping_to_a_weak_model(studio):
    with ModelServer([], ["big"]) as big:

        def dies(_):
            big.__exit__()
            return FIX

        big.script = dies
        tiers = '[models."main/big"]\ntier = "strong"\n[models."box/coder"]\ntier = "small"\n'
        studio.server.configure(studio.home, big.provider_toml("main") + tiers)

        async def outage(engine):
            run_id = await engine.runs.start(
                await engine.floors.open(studio.project), "Fix add.", RunOptions(pipeline="solo")
            )
            await engine.conversations.wait(run_id)
            assert (await engine.runs.state(run_id)).result.waits_for == "server"
            with ModelServer([DONE], ["big"], port=big.server_port):
                watching = asyncio.create_task(engine.watch_servers())
                while (await engine.runs.state(run_id)).status != "done":  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                watching.cancel()
            return await engine.insights.catalog()

        catalog = studio.engine(outage, attended=True)
    assert not studio.server.requests
    assert [model.uptime for model in catalog.models if model.id == "main/big"] == [1]


def test_code_goes_to_a_remote_provider_only_once_allowed(studio):
    studio.offer("local = false", coder=PRICED)
    assert studio.run(remote="never").status == "paused"
    assert studio.run(approve="none").status == "paused"
    state = studio.run()
    assert "remote provider" in state.result.summary
    assert not studio.server.requests
    assert studio.go_on(state, answer="always").verified
    assert studio.run([FIX, DONE]).verified


def test_an_unpriced_remote_model_is_not_free(studio):
    studio.offer("local = false", coder="")
    assert studio.run(remote="always").status == "paused"
    assert not studio.server.requests


@pytest.mark.parametrize("remote", ["never", "ask"])
def test_failover_obeys_the_setting_for_remote_models(studio, remote):
    with ModelServer([FIX, DONE]) as cloud:
        studio.server.configure(
            studio.home, f'{cloud.provider_toml("cloud")}local = false\n[models."cloud/coder"]\n{PRICED}'
        )
        assert studio.run([http_error(400)], remote=remote).status != "done"
        assert not cloud.requests


def test_turning_remote_models_off_holds_for_the_turn_at_work(studio):
    async def forbid_midway(engine):
        floor, questions = await engine.floors.open(studio.project), questions_of(engine)
        run_id = await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo"))
        asked = await questions.get()
        await engine.floors.save_settings(floor, FloorSettings(remote="never"))
        await engine.conversations.answer(run_id, asked.key, "Go on")
        await engine.conversations.wait(run_id)

    with ModelServer([FIX, DONE]) as cloud:
        studio.server.configure(
            studio.home, f'{cloud.provider_toml("cloud")}local = false\n[models."cloud/coder"]\n{PRICED}'
        )
        studio.script([call("ask_user", question="Shall I?"), http_error(400)])
        studio.engine(forbid_midway, attended=True)
    assert (len(studio.server.requests) > 1, cloud.requests) == (True, [])


def test_a_run_that_no_model_may_serve_is_not_resumed_until_another_comes_up(studio):
    studio.offer("local = false", coder=PRICED)

    async def look_again(engine):
        floor = await engine.floors.open(studio.project)
        run_id = await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo", remote="never"))
        await engine.conversations.wait(run_id)
        await engine.runs.resume_those_waiting_for_a_server()
        return await engine.runs.state(run_id)

    state = studio.engine(look_again, attended=True)
    assert (state.status, of_type(state, "run.resumed")) == ("paused", [])


def test_a_key_reaches_its_provider_and_no_command_or_file(studio, monkeypatch):
    monkeypatch.setenv("BOX_KEY", "sk-very-private")
    studio.offer('api_key_env = "BOX_KEY"', coder="")
    assert studio.run([call("run_shell", command="env; cat /proc/*/environ"), FIX, DONE]).verified
    assert not [file for file in studio.home.rglob("*") if file.is_file() and b"sk-very-private" in file.read_bytes()]


def test_a_rung_repairs_its_own_work_and_the_next_starts_clean(studio):
    studio.offer(usual='tier = "standard"', best='tier = "strong"')
    state = studio.run(lambda r: [NOTE if r["model"] == "usual" else FIX, DONE][r.step], check=CHECK)
    assert served(studio) == ["usual"] * 4 + ["best"] * 2
    assert (state.verified, state.result.files) == (True, ("calc.py",))
    by_checks = [(e.model, e.success) for e in of_type(state, "turn.judged") if e.signal == "check"]
    assert by_checks == [("box/usual", False), ("box/best", True)]
    assert turns_of(state, "build")[1].route.gist == "It is repairing its own work."


@pytest.mark.parametrize(
    ("check", "posture", "first"),
    [(CHECK, None, "deepseek-v4-pro"), ("true", None, "claude-opus-4-8"), (CHECK, "quality", "claude-opus-4-8")],
)
def test_the_ladder_starts_low_only_with_evidence_and_a_failing_check(studio, check, posture, first):
    cheap = 'tier = "small"\ninput_price = 0.4\noutput_price = 0.9'
    studio.offer(**{"deepseek-v4-pro": cheap, "minimax-m3": cheap, "claude-opus-4-8": f'tier = "standard"\n{PRICED}'})
    state = studio.run(check=check, posture=posture)
    assert served(studio)[0] == first
    assert ("expected to cost" in turns_of(state, "build")[0].route.reason) == (first == "deepseek-v4-pro")
    assert ("try in turn" in turns_of(state, "build")[0].route.gist) == (first == "deepseek-v4-pro")


def test_ratings_learn_from_outcomes_and_never_from_the_demo(studio):
    async def demo(engine):
        await engine.conversations.wait(await engine.runs.start(await engine.floors.open_demo(), ""))

    studio.engine(demo)
    assert floor_query(studio, "charges") == []
    state = studio.run(company(), pipeline="product-build")
    assert of_type(state, "routing.decision")[0].basis.observed == {}
    assert floor_query(studio, "catalog").models[0].rating_source == "learned"


def test_a_turn_over_500_models_is_small_on_record_and_fully_explainable(studio):
    studio.offer(**{f"vendor/some-model-{n:03}": f'tier = "{"strong" if n % 2 else "standard"}"' for n in range(500)})
    state = studio.run()
    assert sum(len(e.model_dump_json()) for e in state.events if getattr(e, "turn_id", "")) < 20_000
    decision = of_type(state, "routing.decision")[0]
    full = studio.engine(lambda engine: engine.insights.explain(decision))
    assert (full.model, len(full.considered)) == (decision.route.model, 499)
    assert studio.engine(lambda engine: engine.insights.explain(decision, "quality")).tier == "strong"


def test_the_csv_export_holds_no_formula(studio):
    studio.server.configure(studio.home)
    (studio.home / "config.toml").write_text("discover = false\n" + studio.server.provider_toml("-sum"))
    studio.run()
    assert {row["model"] for row in csv.DictReader(floor_query(studio, "charges_csv").splitlines())} == {"'-sum/coder"}


def test_what_one_message_allowed_does_not_outlast_it(studio):
    studio.offer("local = false", coder=PRICED)
    studio.script([DONE])
    assert [studio.ask("Hi", **options).status for options in ({"remote": "always"}, {})] == ["done", "paused"]


@pytest.mark.parametrize("status", [401, 402])
def test_an_error_that_the_user_can_cure_pauses_the_run(studio, status):
    state = studio.run([FIX, http_error(status, Retry_After="0")])
    assert state.status == "paused"
    studio.script([DONE])
    assert studio.go_on(state).verified
