"""Debate and workshop: each speaks once a round, and the facilitator's ruling closes the stage."""

from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Remark, Ruling
from dev3d_desktop.engine.job import Job, Section
from dev3d_desktop.engine.stages.case import Case
from dev3d_desktop.engine.turn import take_handoff


async def meet(case: Case, stage: Stage) -> None:
    run = case.run
    convenes = f"{stage.kind}/ruling" not in run.state.spoken
    if convenes:
        await run.record(ev.MeetingChanged(participants=stage.owners))
    try:
        await _discuss(case, stage)
    finally:
        if convenes:
            await run.record(ev.MeetingChanged(participants=()))


async def _discuss(case: Case, stage: Stage) -> None:
    run, (facilitator, *others) = case.run, [case.role(owner) for owner in stage.owners]
    background = await case.background("plan", "research", *(["debate"] if stage.kind == "workshop" else []))
    said: list[str] = []

    def job_for(key: str, speaker_id: str) -> Job:
        minutes = Section("minutes", "Said so far", "\n".join(said) or "Nothing yet: you open.")
        purpose, brief = f"speaking in the {stage.kind}", run.state.brief
        sections = [*background, minutes]
        return Job(f"{stage.kind}/{key}", case.role(speaker_id), stage.kind, purpose, case.goal, sections, about=brief)

    async def say(job: Job, text: str) -> None:
        said.append(f"{job.role.name} ({job.role.title}): {text}")
        if job.key not in run.state.spoken:
            audience = tuple(owner for owner in stage.owners if owner != job.role.id)
            await run.record(ev.Speech(turn_id=job.key, employee=job.role.id, audience=audience, text=text))

    for number in range(1, stage.rounds + 1):
        agreed = True
        for speaker in (*others, facilitator):
            job = replace(job_for(f"{number}/{speaker.id}", speaker.id), handoff=Remark)
            remark = await take_handoff(run, job, Remark)
            await say(job, remark.text)
            agreed &= remark.agree
        if agreed:
            break
    job = replace(
        job_for("ruling", facilitator.id), handoff=Ruling, prompt="ruling", purpose=f"closing the {stage.kind}"
    )
    ruling = await take_handoff(run, job, Ruling)
    await say(job, ruling.decision)
    await case.hand_on(stage.kind, facilitator, str(ruling), stage)
