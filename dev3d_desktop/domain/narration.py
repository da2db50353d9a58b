"""Events in words, once, for the terminal, the transcript, the feed and exports. All of it is plain text."""

import re
from dataclasses import dataclass
from typing import Literal, Protocol

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Evidence
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.proof import proof_lines
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import HandEdit, StepResult
from dev3d_desktop.domain.turn_state import TurnState

Kind = Literal["work", "talk", "tools", "attention"]
Told = tuple[Kind, str, str] | None
LINE_LENGTH = 160


@dataclass(frozen=True)
class Line:
    """One event in words: a short `text`, and a `detail` for those who ask."""

    at: float
    employee: str
    who: str
    kind: Kind
    text: str
    detail: str


def first_line(text: str, length: int = LINE_LENGTH) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= length else line[: length - 1] + "…"


def dollars(usd: float, is_estimate: bool = False) -> str:
    amount = f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:.2f}"
    return f"~{amount}" if is_estimate else amount


def window_use(turn: TurnState) -> str:
    """How full the context window was at the newest reply."""
    if not turn.window:
        return ""
    return f"{min(1, turn.window_used / turn.window):.0%} of its {turn.window:,}-token window"


class Ending(Protocol):
    """How a run ended, as its last event or its row in the history has it."""

    @property
    def verified(self) -> bool: ...
    @property
    def evidence(self) -> Evidence | None: ...
    @property
    def answered_only(self) -> bool: ...


def outcome_word(status: str, ending: Ending | None) -> str:
    """One or two words for where a run stands."""
    if status != "done" or not ending:
        return status
    if ending.answered_only:
        return "answered"
    if ending.evidence:
        return ending.evidence.replace("-", " ")
    return "check passed" if ending.verified else "not verified"  # runs from before there were witnesses


def outcome_label(status: str, ending: Ending | None) -> str:
    word = outcome_word(status, ending)
    return word if word in (status, "answered") else f"done, {word}"


def check_headline(event: ev.CheckFinished) -> str:
    result = event.result
    if result.obstacle:
        return "The check cannot start"
    if event.crossed:
        tests, code = ("new", "old") if event.crossed == "old code" else ("old", "new")
        return f"The {tests} tests {'pass' if result.passed else 'fail'} on the {code} code"
    return f"The check {'passes' if result.passed else 'fails'} {'before' if event.baseline else 'on'} the change"


def narrate(event: ev.Event | ev.Live, company: Company) -> Line | None:
    """None for events that are only bookkeeping."""
    told = _of_turn(event) or _of_calls(event) or _of_run(event) or _of_work(event)
    if not told:
        return None
    kind, text, detail = told
    employee = getattr(event, "employee", "")
    who = company.by_id[employee].name if employee in company.by_id else employee
    return Line(event.at, employee, who, kind, first_line(text), detail)


def _of_turn(event: object) -> Told:
    match event:
        case ev.RoutingDecision(route=route):
            return "work", f"routed to {route.model} ({route.tier})", route.reason
        case ev.TurnStarted():
            return "work", event.purpose, event.prompt
        case ev.TurnFinished(status="failed"):
            return "attention", f"failed: {event.text}", event.text
        case ev.TurnFinished(status="done", data=None) if event.stage not in ("report", "test"):  # handed on next
            return "talk", event.text or "finished", event.text
        case ev.Speech():
            return "talk", f"says: {event.text}", event.text
        case ev.HandedOff():
            return "work", f"hands on {event.name}: {' '.join(event.text[:400].split()).removeprefix('- ')}", event.text
        case ev.TurnNudged():
            return "attention", f"is told: {event.text}", event.text
        case ev.ContextShrunk():
            how = "summarised its earlier steps" if event.opening else "dropped old tool output"
            return "work", f"{how} to fit the context window", event.opening
    return None


def _of_calls(event: object) -> Told:
    match event:
        case ev.ModelReplied(aside=False) if event.reasoning or (event.text and event.calls):
            aloud = event.text if event.calls else ""
            return "tools", aloud or f"reasons: {event.reasoning}", f"{event.reasoning}\n\n{aloud}".strip()
        case ev.ModelFailed():
            retry = "" if event.retry_in_s is None else f" (trying again in {event.retry_in_s:.0f} s)"
            return "attention", f"{event.model}{retry}: {event.error}", event.error
        case ev.ToolFinished() if event.tool != "hand_off" or not event.ok:
            fault = "" if event.ok else f": {event.output}"
            return "tools", event.activity + fault, event.output
    return None


def _of_run(event: object) -> Told:
    match event:
        case ev.RunStarted():
            return "work", f"{'Demo run' if event.demo else 'Run'} {event.run_id}: {event.brief}", event.brief
        case ev.MessageSent():
            return "talk", f"You: {event.text}", event.text
        case ev.RunResumed() if event.follow_up:
            return "talk", f"You: {event.follow_up}", event.follow_up
        case ev.RunResumed():
            return "work", "Moving the change onto your current files" if event.onto else "Resumed", ""
        case ev.RunSteered():
            return "talk", f"Your note: {event.note}", event.note
        case ev.Warned():
            return "attention", event.text, event.text
        case ev.RunFinished():
            label = outcome_label(event.status, event).capitalize()
            return (
                "work" if event.verified or event.answered_only else "attention",
                f"{label}: {event.summary}",
                event.summary,
            )
        case ev.PipelineChosen():
            return "work", f"Pipeline {event.pipeline}: {event.reason or ', '.join(event.stages)}", event.reason
        case ev.StageStarted():
            return "work", f"Stage: {event.stage}", ""
        case ev.StageFinished() if event.note:
            kind: Kind = "attention" if event.status == "failed" else "work"
            return kind, f"Stage {event.stage} {event.status}: {event.note}", event.note
        case ev.Asked():
            return "attention", f"{event.title}: {event.subject}", event.subject
        case ev.Answered():
            return "talk", f"You answered: {event.answer}", event.answer
    return None


def _of_work(event: object) -> Told:
    match event:
        case ev.StepFinished(result=StepResult(conflicts=conflicts)) if conflicts:
            return "attention", f"Merge conflict in {', '.join(conflicts)}", "\n".join(conflicts)
        case ev.StepStarted(action=HandEdit()):
            return "work", "Your edits in the run's copy joined the change", ""
        case ev.LadderPlanned() if event.rungs:
            return "work", event.reason, event.reason
        case ev.CheckChosen():
            commands = "; ".join(map(str, event.checks))
            return "work", f"Check ({event.source}): {commands}" if commands else "No check was found", commands
        case ev.CheckStarted(baseline=False):
            return "tools", f"Running the check: {event.check}", ""
        case ev.CheckFinished(result=result):
            is_bad_news = not result.passed and not event.is_on_old_code
            text = f"{check_headline(event)} ({result.seconds:.1f} s): {result.check}"
            return "attention" if is_bad_news else "work", text, result.output
        case ev.ChangeMoved(action="branched"):
            return "work", f"The change was committed on the branch {event.branch}", "\n".join(event.files)
        case ev.ChangeMoved(action="applied" | "undone" | "discarded"):
            return "work", f"The change was {event.action}", "\n".join(event.files)
    return None


def spend_table(state: RunState) -> str:
    """Turns, tokens and cost for each stage and person."""
    groups: dict[tuple[str, str], list[TurnState]] = {}
    for turn in state.turns.values():
        groups.setdefault((turn.started.stage, turn.started.employee), []).append(turn)
    rows = []
    for (stage, employee), turns in groups.items():
        count = f"{len(turns):>2} turn{'s' if len(turns) > 1 else ' '}"
        cost = dollars(sum(turn.cost_usd for turn in turns), any(turn.cost_is_estimate for turn in turns))
        rows.append(f"{stage:<10} {employee:<18} {count} {sum(turn.tokens for turn in turns):>9,} tokens {cost:>8}")
    return "\n".join(rows)


def as_markdown(state: RunState, company: Company) -> str:
    """Every piece of user or model text is fenced, so that none of it becomes markup."""
    lines = [line for event in state.events if (line := narrate(event, company))]
    label = outcome_label(state.status, state.result)
    proof = proof_lines(state.proof, most=100) if state.proof else []
    parts = {
        "Brief": state.brief,
        "Outcome": f"{label}\n{state.result.summary if state.result else ''}",
        **({"Proof": "\n".join(proof)} if proof else {}),
        **{name.capitalize(): handoff.text for name, handoff in state.handoffs.items()},
        "Spend": spend_table(state),
        "Transcript": "\n".join(f"{line.who}: {line.text}" if line.who else line.text for line in lines),
    }
    return f"# Run {state.id}\n\n" + "\n".join(f"## {title}\n\n{_fenced(text)}\n" for title, text in parts.items())


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.strip()}\n{fence}"
