"""What happens to a run outside its turns, as cards."""

from collections.abc import Callable

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.narration import check_headline, outcome_label
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.words import duration
from dev3d_desktop.ui.panels.turn_cards import Folds


def run_card(key: str, event: ev.Event, run: ConversationState, folds: Folds, name_of: Callable[[str], str]) -> Card:
    theme = colours()
    match event:
        case ev.RunStarted():
            return _own_card(key, "Your brief", event.brief)
        case ev.MessageSent():
            return _own_card(key, "You", event.text)
        case ev.StepStarted():  # the only step that is told is a hand edit
            return _own_card(key, "You", "Edited the run's copy by hand.")
        case ev.RunResumed() if event.follow_up:
            return _own_card(key, "Your follow-up", event.follow_up)
        case ev.RunResumed():
            return _own_card(key, "You", "Redo it on my current files.")
        case ev.RunSteered():
            return _own_card(key, "Your note", event.note)
        case ev.Warned():
            return Card(key, markup.line(markup.message(event.text)), theme.warn_tint)
        case ev.ChangeMoved():
            return Card(key, markup.line(markup.text(_moved(event), theme.link, bold=True, small=True)), theme.tint)
        case ev.HandedOff():
            title = f"{event.name}, from {name_of(event.employee)}"
            return Card(key, folds.fold(key, title, event.text, prose=True, colour=theme.link))
        case ev.Asked():
            said = [markup.faint(f"You said: {run.answers[event.key]}")] if event.key in run.answers else []
            lines = markup.text(event.title, theme.warn, bold=True, small=True), markup.text(event.subject), *said
            return Card(key, "".join(map(markup.line, lines)), theme.warn_tint)
        case ev.CheckChosen():
            checks = "; ".join(map(str, event.checks))
            return Card(key, markup.line(markup.faint(f"Check: {checks}" if checks else "There is no check.")))
        case ev.CheckFinished(baseline=True) if event.result.obstacle:
            cure = markup.line(markup.text(f"To cure before the work ends: {event.result.obstacle}."))
            return Card(
                key, folds.fold(key, check_title(event), check_text(event), colour=theme.warn) + cure, theme.warn_tint
            )
        case ev.CheckFinished():
            colour = theme.good if event.result.passed else theme.bad
            if event.is_on_old_code or (event.crossed and event.result.passed):
                colour = theme.faint
            return Card(key, folds.fold(key, check_title(event), check_text(event), colour=colour))
    assert isinstance(event, ev.RunFinished)
    title, look = outcome(event.status, event)
    heading = markup.line(markup.text(title, getattr(theme, look, theme.link), bold=True, small=True))
    # The last turn's card has the answer already.
    summary = "No file was changed." if event.answered_only else event.summary.removeprefix(f"{title}. ")
    return Card(key, heading + markup.line(markup.message(summary)), getattr(theme, f"{look}_tint", theme.tint))


def outcome(status: str, result: ev.RunFinished | None) -> tuple[str, str]:
    """A title and a look."""
    looks = {"failed": "bad", "paused": "warn", "interrupted": "warn"}
    look = looks.get(status, "info")
    if result and result.verified:
        look = "good"
    elif result and result.evidence in ("untested", "tests-changed"):
        look = "warn"
    return outcome_label(status, result).capitalize(), look


def standing(run: RunState) -> str:
    """Where the change stands. Discarding takes nothing back out of the user's folder."""
    return "applied, copy discarded" if run.last_move == "discarded" and run.applies else run.last_move


def check_title(check: ev.CheckFinished) -> str:
    return f"{check_headline(check)} ({duration(check.result.seconds)})"


def check_text(check: ev.CheckFinished) -> str:
    return "\n".join(part for part in (f"$ {check.result.check}", check.result.obstacle, check.result.output) if part)


def _own_card(key: str, title: str, text: str) -> Card:
    heading = markup.line(markup.text(title, colours().link, bold=True, small=True))
    return Card(key, heading + markup.line(markup.text(text)), colours().tint)


def _moved(move: ev.ChangeMoved) -> str:
    files = move.files[0] if len(move.files) == 1 else counted(len(move.files), "file")
    said = {"applied": f"You applied the change to {files}.", "undone": f"You took it back out of {files}."}
    return said.get(move.action, "You discarded the run's copy.")
