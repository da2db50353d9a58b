"""Every approval and question that waits for the user, from all open floors."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QPushButton

from dev3d_desktop.domain import events as ev
from dev3d_desktop.ui.kit.layouts import GAP, column, row, scrolling
from dev3d_desktop.ui.kit.text_boxes import Composer, WholeVerbatim
from dev3d_desktop.ui.kit.theme import set_look
from dev3d_desktop.ui.kit.widgets import Elided, button, empty_state, label
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import Workbench


class Inbox(QFrame):
    counted = Signal(int)

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        set_look(self, "panel")
        self._bench = bench
        self.requests: dict[tuple[str, str], Request] = {}
        self._empty = empty_state("Nothing waits for you", "Approvals and questions from every floor arrive here.")
        self._list = column()
        self.setLayout(column(scrolling(column(self._list, self._empty, None, margin=GAP))))
        self.setMinimumHeight(190)
        bench.changed.connect(self._refresh)

    def focus_first(self) -> None:
        for request in list(self.requests.values())[:1]:
            request.subject.setFocus()

    def _refresh(self) -> None:
        floors = self._bench.floors
        waiting = {(asked.run_id, asked.key): (opened, asked) for opened in floors for asked in opened.waiting}
        if waiting.keys() == self.requests.keys():
            return
        for key in self.requests.keys() - waiting.keys():
            self.requests[key].hide()
            self.requests.pop(key).deleteLater()
            for moved in self.requests.values():
                moved.outwait_a_double_click()
        for key, (opened, asked) in waiting.items():
            if key not in self.requests:
                self.requests[key] = Request(self._bench, opened, asked)
                self._list.addWidget(self.requests[key])
        self._empty.setVisible(not waiting)
        self.counted.emit(len(waiting))


class Request(QFrame):
    """One approval or question, with the means to answer it."""

    def __init__(self, bench: Workbench, opened: OpenFloor, asked: ev.Asked) -> None:
        super().__init__()
        set_look(self, "warn")
        self._bench = bench
        self._opened = opened
        self._asked = asked
        role = opened.floor.company.by_id.get(asked.employee)
        who = Elided("faint")
        who.setText(dotted(role.name if role else asked.employee, opened.state.name))
        self.subject = WholeVerbatim("What is asked", asked.subject)
        parts = column(who, label(asked.title, "strong", wrap=True), self.subject, gap=6, margin=GAP)
        if asked.kind == "question":
            reply = Composer("Your answer", "Your answer…")
            reply.submitted.connect(lambda: self._answer(reply.text))
            parts.addWidget(reply)
            parts.addLayout(row(None, button("Answer", reply.submitted.emit, "primary")))
        else:
            always = [button("Always allow", lambda: self._answer("always"))] if asked.can_remember else []
            allow = button("Allow", lambda: self._answer("yes"), "primary")
            parts.addLayout(row(button("Deny", lambda: self._answer("no")), None, *always, allow, gap=6))
        self.setLayout(parts)

    def outwait_a_double_click(self) -> None:
        """It may have just slid under the pointer, in place of the one that was meant."""
        for each in self.findChildren(QPushButton):
            each.setEnabled(False)
            QTimer.singleShot(QApplication.doubleClickInterval(), each, partial(each.setEnabled, True))

    def _answer(self, answer: str) -> None:
        self._bench.tasks.spawn(_answer(self._bench, self._opened, self._asked, answer))


async def _answer(bench: Workbench, opened: OpenFloor, asked: ev.Asked, answer: str) -> None:
    await bench.engine.conversations.answer(asked.run_id, asked.key, answer)
    run = opened.state.runs.get(asked.run_id)
    if run and opened.can_resume(run):
        await bench.engine.runs.resume(run.id)
