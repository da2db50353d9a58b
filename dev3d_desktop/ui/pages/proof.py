"""What the review leads with: each witness from red to green, or each failure by name."""

from PySide6.QtWidgets import QFrame

from dev3d_desktop.domain.checks import Failure, TestChange, Verdict, Witness
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.theme import colours

MOST_SHOWN = 50
MAX_HEIGHT = 170
_CHANGES = {"fails": "Its old version fails", "gone": "Gone or skipped", "loosened": "Loosened"}


class ProofView(CardView):
    """As tall as its cards, up to a limit, and hidden when it has none."""

    def __init__(self) -> None:
        super().__init__("The proof")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.hide()

    def show_verdict(self, verdict: Verdict | None) -> None:
        lines = []
        if verdict:
            lines += [_failure(each) for each in verdict.failures]
            lines += [_changed_test(name, how) for name, how in verdict.changed_tests.items()]
            lines += [_witness(each) for each in verdict.witnesses]
        if len(lines) > MOST_SHOWN:
            lines[MOST_SHOWN:] = [markup.line(markup.faint(f"And {len(lines) - MOST_SHOWN} more."))]
        self.setVisible(bool(lines))
        self.display([Card("proof", "".join(lines), colours().panel)] if lines else [])

    def _fit(self) -> None:
        self.setFixedHeight(min(MAX_HEIGHT, round(self.document().size().height()) + 4))


def _witness(witness: Witness) -> str:
    theme = colours()
    before = "Failed on a missing name" if witness.lacked_a_name else "Failed before"
    now = markup.line(markup.text("✓ Passes now", theme.good, bold=True, small=True), markup.text(witness.name))
    return now + markup.line(markup.text(f"✗ {before}", theme.bad, small=True), markup.faint(witness.before))


def _failure(failure: Failure) -> str:
    mark = markup.text("✗ Fails", colours().bad, bold=True, small=True)
    return markup.line(mark, markup.text(failure.name), markup.faint(failure.message))


def _changed_test(name: str, how: TestChange) -> str:
    return markup.line(markup.text(_CHANGES[how], colours().warn, bold=True, small=True), markup.text(name))
