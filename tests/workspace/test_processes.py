import asyncio
import os
import sys
import time
import uuid

import pytest

from dev3d_desktop.workspace import processes
from tests.support.processes import processes_naming


@pytest.mark.parametrize("steps", range(1, 9))
@pytest.mark.parametrize("apart", ["", "setsid"])
def test_a_command_cancelled_as_it_starts_ends_with_its_children(tmp_path, steps, apart):
    mark = uuid.uuid4().hex
    command = f"{apart} {sys.executable} -c 'import time; time.sleep(60)' {mark} & wait"

    async def cancel_early():
        running = asyncio.create_task(processes.run(command, tmp_path, os.environ, 600))
        for _ in range(steps):
            await asyncio.sleep(0)
            time.sleep(0.02)  # noqa: ASYNC251 (the child gets ahead, as it does of a busy window)
        running.cancel()
        await asyncio.wait([running], timeout=30)
        return running.cancelled(), processes_naming(mark)

    assert asyncio.run(cancel_early()) == (True, [])
