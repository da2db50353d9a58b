"""Scripted replies for the demo. Everything else that the demo shows is the real thing."""

import asyncio
import json
import os
import re
import tomllib
from collections.abc import Callable
from functools import cache
from typing import Any

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.chat import ChatRequest, Progress, Reply, ToolCall, Usage
from dev3d_desktop.domain.routes import TIERS, Catalog, Model, Server
from dev3d_desktop.providers.activity import BeforeSending, OnProgress

WINDOW = 32768
SECONDS_PER_STEP = 0.45
SECONDS_PER_WORD = 0.035
_PRETEND_PRICES = (0.05, 0.2, 1.0, 3.0, 10.0)

DEMO_CATALOG = Catalog(
    servers=(Server(id="demo", kind="demo", base_url=""),),
    models=tuple(
        Model(
            id=f"demo/{tier}", name=f"Scripted {tier}", tier=tier, input_price=usd, output_price=4 * usd, context=WINDOW
        )
        for tier, usd in zip(TIERS, _PRETEND_PRICES, strict=True)
    ),
)


@cache
def _script() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "demo" / "script.toml").read_text("utf-8"))


def _steps(turn: str) -> list[dict[str, Any]]:
    steps = _script().get(turn, _script()["unscripted"])
    return [each for step in steps for each in (_steps(step["as_in"])[:-1] if "as_in" in step else [step])]


class DemoProvider:
    """Stands where the providers would, and answers from `resources/demo/script.toml`."""

    def __init__(self, *, paced: bool) -> None:
        self._pace = float(os.environ.get("DEV3D_DEMO_PACE", paced))

    async def prepare(self, model: Model, on_progress: Callable[[Progress, str], None]) -> int:
        return WINDOW

    async def complete(
        self, model: Model, request: ChatRequest, on_progress: OnProgress, before_sending: BeforeSending
    ) -> Reply:
        await before_sending()
        turn, replies = request.cue
        steps = await asyncio.to_thread(_steps, turn)
        step = steps[min(replies, len(steps) - 1)]
        arguments = {name: value for name, value in step.items() if name not in ("tool", "say")}
        tool = step.get("tool") or ("hand_off" if arguments and request.tools else "")
        text = step.get("say", "") if tool or not arguments else json.dumps(arguments)
        await asyncio.sleep(SECONDS_PER_STEP * self._pace)
        for word in re.findall(r"\S+\s*", text):
            on_progress("text", word)
            await asyncio.sleep(SECONDS_PER_WORD * self._pace)
        read = len(request.system) + sum(len(message.text) for message in request.messages)
        return Reply(
            text=text,
            calls=(ToolCall(id=f"demo{len(request.messages):05}", name=tool, arguments=arguments),) if tool else (),
            usage=Usage(input_tokens=read // 4, output_tokens=len(json.dumps(step)) // 4, estimated=True),
        )
