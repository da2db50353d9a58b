"""Extensions as a user would install them."""

import json
import sys
from pathlib import Path

from tests.support.studio import write

INTAKE_RULE = """id = "thrift"
description = "Spend less"

[[rules]]
id = "tiny-intake"
description = "Intake needs no brains"
task_class = "intake"
tier = "nano"
"""
UNRULY = {"command": sys.executable, "args": [str(Path(__file__).with_name("unruly_server.py"))]}


def skill_text(name, description, body="Do it well.", **hints):
    metadata = "".join(f"  dev3d-{key}: {value}\n" for key, value in hints.items())
    return f"---\nname: {name}\ndescription: {description}\nmetadata:\n{metadata}---\n{body}\n"


def add_skill(folder, name, *args, **hints):
    write(folder, {f"{name}/SKILL.md": skill_text(name, *args, **hints)})


def add_plugin(home, name, text):
    write(home, {f"plugins/{name}/plugin.toml": text})


def add_servers(home, **servers):
    write(home, {"mcp.json": json.dumps({"mcpServers": servers})})


def on_floor(studio, action, attended=False):
    async def opened(engine):
        return await action(engine, await engine.floors.open(studio.project))

    return studio.engine(opened, attended)


def grant(studio, server, role="backend-dev-1", tools=("*",)):
    on_floor(studio, lambda engine, floor: engine.extensions.grant(floor, role, server, list(tools)))
