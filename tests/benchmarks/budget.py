"""Seeded runs of the real engine with four parallel builders, failing calls, missing usage reports and cancels.

    python -m tests.benchmarks.budget [RUNS]

The server keeps its own bill. It must never pass the budget, and must equal the ledger wherever usage was reported.
"""

import asyncio
import math
import os
import random
import time
from collections import Counter
from pathlib import Path

from dev3d_desktop.domain.settings import RunOptions
from tests.benchmarks.claims import broken, main
from tests.support.model_server import call, http_error
from tests.support.studio import DONE, Studio, company, of_type, one_task_each

PRICES = {"dear": (10, 30), "cheap": (1, 4)}
SCRIPT = company(
    architect=one_task_each("abcd"),
    build=[call("list_dir", path="."), call("write_file", path="new.txt", content="x"), DONE],
)


def usd(model, read, written):
    return (read * PRICES[model][0] + written * PRICES[model][1]) / 1e6


async def one_run(engine, studio, seed):
    rng, server = random.Random(seed), studio.server
    budget, cancel_at = rng.uniform(0.01, 0.9), rng.choice([rng.randrange(1, 16), None, None])

    def reply(request):
        time.sleep(rng.random() / 200)
        if rng.random() < 0.08:
            return http_error(rng.choice([400, 429, 503]), Retry_After="0")
        written = rng.choice([request["max_tokens"], rng.randrange(request["max_tokens"])])
        return SCRIPT(request) | {"tokens": written, "usage": rng.random() > 0.05}

    studio.script(reply)
    server.billed.clear()
    floor = await engine.floors.open(studio.project)
    run_id = await engine.runs.start(floor, "Do it.", RunOptions(pipeline="code-change", budget_usd=budget))
    while cancel_at and engine.conversations.is_running(run_id) and len(server.requests) < cancel_at:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    await (engine.conversations.cancel(run_id) if cancel_at else engine.conversations.wait(run_id))
    await asyncio.to_thread(server.settle)  # it still bills calls that were cancelled in flight
    state = await engine.runs.state(run_id)
    charges = [charge for charge in await engine.insights.charges(floor) if charge.run_id == run_id]
    bill, ledger = sum(usd(*each) for each in server.billed), sum(charge.usd for charge in charges)
    reported = [each for each in charges if each.usd and not each.estimated]
    billed = Counter(round(usd(*each), 9) for each in server.billed)
    holds = {
        "the bill is within the budget": bill <= budget,
        "the ledger is within the budget": ledger <= budget,
        "the ledger covers the bill": ledger >= bill - 1e-9,
        "each reported call is booked as billed": not Counter(round(each.usd, 9) for each in reported) - billed,
        "the run's total is the ledger's": math.isclose(state.result.spent_usd, ledger, abs_tol=1e-9),
        "no fault in the app": "fault of its own" not in state.result.summary,
    }
    await engine.changes.discard(run_id)
    return state.status, len(of_type(state, "call.reserved")), broken(seed, holds)


def simulate(seeds, folder):
    with Studio(Path(os.environ["DEV3D_HOME"]), folder / "simulated") as studio:
        (studio.project / "test_calc.py").unlink()
        tables = {name: f"input_price = {a}\noutput_price = {b}" for name, (a, b) in PRICES.items()}
        studio.offer(dear=tables["dear"], cheap=f'tier = "small"\n{tables["cheap"]}')
        studio.floor_file("floor.toml", "monthly_budget_usd = 1e6")

        async def every_run(engine):
            return [await one_run(engine, studio, seed) for seed in seeds]

        statuses, calls, faults = zip(*studio.engine(every_run), strict=True)
    return {
        "runs": len(statuses),
        "calls": sum(calls),
        **Counter(statuses),
        "faults": [f for each in faults for f in each],
    }


if __name__ == "__main__":
    main(simulate, 1000)
