"""The closing prose. The engine's own facts stand beside it, and it changes none of them."""

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.stages.case import DECISIONS, Case
from dev3d_desktop.engine.turn import take_turn
from dev3d_desktop.workspace.git import printable


async def report(case: Case, stage: Stage) -> None:
    owner, brief = case.role(stage.owners[0]), case.run.state.brief
    sections = await case.background("research", *DECISIONS, "build", "review", "test", show="nothing")
    if case.pipeline.stage("build"):
        verdict = await case.verdict()
        facts = f"{verdict.outcome().summary}\nFiles changed: {printable(', '.join(verdict.changed[:40]))}"
        job = Job(
            "report", owner, "report", "writing the report", f"{case.goal}\n\n## Facts\n{facts}", sections, about=brief
        )
    else:
        job = Job("answer", owner, "report", "writing the answer", case.goal, sections, prompt="answer", about=brief)
    await case.hand_on("report", owner, (await take_turn(case.run, job)).text, stage)
