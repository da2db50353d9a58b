"""A turn as a card, for transcripts and threads alike."""

import json
from collections.abc import Iterator, Sequence

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ToolCall
from dev3d_desktop.domain.narration import dollars, first_line, window_use
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.words import dotted, duration
from dev3d_desktop.ui.model.open_floor import Stream
from dev3d_desktop.ui.model.story import Stretch

_STEPS_SHOWN = 6
_LONGEST_UNFOLDED = 1200


class Folds:
    """Which folded parts the reader has opened."""

    def __init__(self) -> None:
        self.opened: set[str] = set()

    def toggle(self, key: str) -> None:
        self.opened ^= {key}

    def fold(self, key: str, title: str, body: str, *, prose: bool = False, colour: str = "") -> str:
        is_open = key in self.opened
        handle = markup.line(
            markup.link(f"{'▾' if is_open else '▸'} {title}", f"fold {key}", colour or colours().faint)
        )
        return handle + ((markup.markdown(body) if prose else markup.code(body)) if is_open else "")


def turn_html(
    turn: TurnState, stretch: Stretch, events: Sequence[ev.InTurn], name: str, folds: Folds, *, chat: bool
) -> str:
    started = turn.started
    finished = turn.finished
    theme = colours()
    key = stretch.turn_id
    steps = list(_steps(stretch, events, folds))
    if len(steps) > _STEPS_SHOWN + 1 and f"{key} steps" not in folds.opened:
        earlier = markup.link(counted(len(steps) - _STEPS_SHOWN, "earlier step"), f"fold {key} steps")
        steps = [markup.line(earlier), *steps[-_STEPS_SHOWN:]]
    purpose = (
        "goes on" if any(isinstance(each, ev.TurnStarted) for each in events[: stretch.start]) else started.purpose
    )
    work = markup.line(markup.text(name, bold=True), "" if chat else markup.faint(purpose)) + "".join(steps)
    if stretch.end is not None:
        return work
    said = ""
    if finished and finished.status != "done":
        said = markup.line(markup.text(finished.text or finished.status.capitalize(), theme.bad))
    elif finished and (chat or len(finished.text) <= _LONGEST_UNFOLDED):
        said = markup.markdown(finished.text)
    elif finished:
        said = folds.fold(f"{key} said", first_line(finished.text, 60), finished.text, prose=True)
    cost = dotted(
        turn.route.tier, dollars(turn.cost_usd, turn.cost_is_estimate), duration(finished.seconds) if finished else ""
    )
    footer = [markup.link(turn.model, f"route {key}"), markup.faint(dotted(cost, window_use(turn)))]
    footer += [markup.link("Copy", f"copy {key}")] if chat and finished else []
    return work + said + markup.line(*footer)


def stream_card(key: str, name: str, stream: Stream, *, whole: bool) -> Card:
    if stream.text and whole:
        return Card(f"live {key}", markup.markdown(stream.text))
    doing = "is writing" if stream.text else "is thinking" if stream.reasoning else stream.activity
    so_far = "" if stream.text.lstrip().startswith("{") else stream.text or stream.reasoning  # JSON reads as noise
    tail = " ".join(so_far[-160:].split())
    return Card(f"live {key}", markup.line(markup.text(name, bold=True, small=True), markup.faint(dotted(doing, tail))))


def _steps(stretch: Stretch, events: Sequence[ev.InTurn], folds: Folds) -> Iterator[str]:
    theme = colours()
    results = {event.call_id: event for event in events if isinstance(event, ev.ToolFinished)}
    activities = {event.call_id: event.activity for event in events if isinstance(event, ev.ToolStarted)}

    def call_folds(calls: Sequence[ToolCall], at: str) -> Iterator[str]:
        for place, call in enumerate(calls):
            result = results.get(call.id)
            if call.name == "hand_off" and (not result or result.ok):
                continue  # what it hands on follows in words
            title = first_line(activities.get(call.id, result.activity if result else call.name), 70)
            failed = bool(result and not result.ok)
            body = _call_text(call, result) if f"{at} {place}" in folds.opened else ""
            if failed:
                yield folds.fold(f"{at} {place}", f"{title} (failed)", body, colour=theme.bad)
            else:
                yield folds.fold(f"{at} {place}", title, body)

    for number, event in enumerate(events[stretch.start : stretch.end], stretch.start):
        at = f"{stretch.turn_id} {number}"
        match event:
            case ev.ModelReplied(aside=False):
                if event.reasoning:
                    yield folds.fold(at, "reasoning", event.reasoning, prose=True)
                if event.calls and event.text.strip():
                    yield markup.markdown(event.text)
                yield from call_folds(event.calls, at)
            case ev.CodeTaken():
                yield from call_folds(event.calls, at)
            case ev.ModelFailed():
                retry = "" if event.retry_in_s is None else f" Trying again in {duration(event.retry_in_s)}."
                yield markup.line(markup.text(f"{event.model}: {event.error}{retry}", theme.warn, small=True))
            case ev.TurnNudged() if event.cause != "steer":
                yield folds.fold(at, "corrected by the engine", event.text, prose=True)
            case ev.ContextShrunk():
                yield markup.line(markup.faint("Older steps were shortened to fit the context window."))


def _call_text(call: ToolCall, result: ev.ToolFinished | None) -> str:
    given = [
        f"{name}: {value if isinstance(value, str) else json.dumps(value)}" for name, value in call.arguments.items()
    ]
    return "\n".join([call.name, *given, "", result.output if result else ""])
