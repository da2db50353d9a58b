"""Debate and workshop: each speaks once a round, and the facilitator's ruling closes the stage."""

from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Remark, Ruling
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.stages import StageKind
from dev3d_desktop.domain.steps import Action, Lead, Speak
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.turn.loop import take_handoff
from dev3d_desktop.engine.turn.spec import Section, TurnSpec


def next_action(state: RunState, stage: Stage) -> Action | None:
    if state.finished(Lead, stage.kind):
        return None
    facilitator, *others = stage.owners
    speakers = (*others, facilitator)
    remarks = [Remark.model_validate(state.reply_of(step).data) for step in state.finished(Speak, stage.kind)]
    rounds_held, position = divmod(len(remarks), len(speakers))
    if rounds_held and not position:
        all_agree = all(remark.agree for remark in remarks[-len(speakers) :])
        if all_agree or rounds_held == stage.rounds:
            return Lead()
    return Speak(employee=speakers[position])


async def speak(step: StepContext, action: Speak) -> None:
    turn = await _meeting_turn(step, action.employee, f"speaking in the {step.stage.kind}")
    remark = await take_handoff(step.run, turn, Remark)
    _say(step, action.employee, remark.text)


async def rule(step: StepContext) -> None:
    facilitator = step.stage.owners[0]
    turn = await _meeting_turn(step, facilitator, f"closing the {step.stage.kind}")
    ruling = await take_handoff(step.run, replace(turn, prompt="ruling"), Ruling)
    _say(step, facilitator, ruling.decision)
    step.hand_on(facilitator, str(ruling))


async def _meeting_turn(step: StepContext, employee: str, purpose: str) -> TurnSpec:
    stage = step.stage
    if step.state.meeting != stage.owners:  # a pause sends everyone back to their desks
        await step.run.record(ev.MeetingChanged(participants=stage.owners))
    minutes = []
    for earlier in step.state.finished(Speak, stage.kind):
        speaker = step.role(earlier.action.employee)
        minutes.append(f"{speaker.name} ({speaker.title}): {step.state.reply_of(earlier).text}")
    ruled: list[StageKind] = ["debate"] if stage.kind == "workshop" else []
    sections = [
        *await step.background("plan", "research", *ruled),
        Section("minutes", "Said so far", "\n".join(minutes) or "Nothing yet: you open."),
    ]
    return replace(step.turn(employee, stage.kind, purpose), sections=sections)


def _say(step: StepContext, speaker: str, text: str) -> None:
    audience = tuple(owner for owner in step.stage.owners if owner != speaker)
    step.closing_events.append(ev.Speech(turn_id=step.step.turn_id, employee=speaker, audience=audience, text=text))
