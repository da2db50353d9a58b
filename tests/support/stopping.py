"""Gives the engine one command in a process of its own, and pauses or kills it part-way through a step.

    python -m tests.support.stopping JSON

It stops in the first step whose number is not in `stopped_in`, at a seeded event, and prints that number.
"""

import asyncio
import json
import os
import random
import signal
import sys
from pathlib import Path

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.api.engine import Engine

CHANCE_AT_EACH_EVENT = 0.25


def step_of(event):
    if hasattr(event, "step"):
        return event.step
    return int(event.turn_id.removeprefix("step-")) if hasattr(event, "turn_id") else None


def is_in_a_command(event):
    """An interrupted command is reported to the model, so that run rightly differs from an unbroken one."""
    names = [call.name for call in getattr(event, "calls", ())]
    return "install" in names or (event.type == "tool.started" and event.tool == "install")


async def main(how, seed, stopped_in, command, run_id, text, pipeline):
    engine = Engine(attended=False)
    await engine.start()
    rng = random.Random(f"{seed} {len(stopped_in)}")
    pausing = []

    def listen(_, event):
        step = step_of(event)
        if not how or pausing or step is None or step in stopped_in or event.type == "streamed":
            return
        if how == "pause" and not engine.conversations.is_running(event.run_id):  # a hand edit, logged beforehand
            return
        if event.type == "step.finished" or (rng.random() < CHANCE_AT_EACH_EVENT and not is_in_a_command(event)):
            print(step, flush=True)
            if how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            pausing.append(asyncio.create_task(engine.conversations.pause(event.run_id)))

    engine.subscribe(listen)
    options = RunOptions(approve="all")
    if command == "start":
        floor = await engine.floors.open(Path.cwd())
        run_id = await engine.runs.start(floor, text, RunOptions(pipeline=pipeline, approve="all"))
    elif command == "follow_up":
        await engine.runs.follow_up(run_id, text, options)
    else:
        await engine.runs.resume(run_id, options, answer=text)
    await engine.conversations.wait(run_id)
    await engine.aclose()


if __name__ == "__main__":
    asyncio.run(main(**json.loads(sys.argv[1])))
