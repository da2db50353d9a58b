"""The lasting conversation with the selected employee."""

from dev3d_desktop.domain.thread_state import ThreadState
from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed, row
from dev3d_desktop.ui.kit.text_boxes import Composer
from dev3d_desktop.ui.kit.widgets import Elided, button, empty_state
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.person import NOBODY
from dev3d_desktop.ui.panels.transcript import Transcript

_EXCHANGES_IN_A_BRIEF = 6


class ThreadPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.name = Elided("title")
        self.transcript = Transcript(bench, "Direct thread")
        self.message = Composer("Direct message")
        self.stop = button("Stop", self._on_stop)
        self.retry = button("Retry", self._on_retry)
        self.to_brief = button("Turn into a brief", self._on_to_brief)
        self.send = button("Send", self._on_send, "primary")
        self._silence = empty_state(
            "No messages yet", "They can read the project and remember this thread. Ask even while they work."
        )
        buttons = row(self.to_brief, self.retry, None, self.stop, self.send, gap=6)
        self._body = framed(column(self.name, self.transcript, self._silence, self.message, buttons, margin=MARGIN))
        self._empty = empty_state(*NOBODY)
        self._drafts: dict[str, str] = {}
        self._id = ""
        self.setLayout(column(self._body, self._empty))
        self.setFocusProxy(self.message)
        self.message.submitted.connect(self._on_send)

    @property
    def _thread(self) -> ThreadState | None:
        return self.bench.current.state.threads.get(self._id) if self.bench.current else None

    @property
    def _replying(self) -> bool:
        return bool(self.bench.current and self._id in self.bench.current.live)

    def refresh(self) -> None:
        opened = self.bench.current
        person = self.bench.person
        self._body.setVisible(bool(person))
        self._empty.setVisible(not person)
        if not opened or not person:
            return
        thread_id = self.bench.engine.threads.id_of(opened.floor, person.role.id)
        if thread_id != self._id:
            self._drafts[self._id] = self.message.text
            self._id = thread_id
            self.message.setPlainText(self._drafts.pop(thread_id, ""))
        if not (thread := self._thread):
            self.bench.tasks.spawn(self.bench.load_thread(opened, thread_id), replacing=self)
        spoken = bool(thread and thread.messages)
        self.name.setText(person.role.name)
        self.message.setPlaceholderText(f"Ask {person.role.name}…")
        self.transcript.setVisible(spoken)
        self._silence.setVisible(not spoken)
        self.stop.setVisible(self._replying)
        self.send.setVisible(not self._replying)
        for each in (self.retry, self.to_brief):
            each.setVisible(spoken and not self._replying)
        if thread:
            self.transcript.show_run(thread)

    async def _send(self, text: str) -> None:
        opened = self.bench.current
        thread_id = self._id
        employee = self.bench.selected
        if opened:
            self.transcript.tail.follow()
            await self.bench.load_thread(opened, thread_id)
            await self.bench.engine.threads.send(opened.floor, employee, text)

    def _on_send(self) -> None:
        if not self._replying:
            self.bench.tasks.spawn(self.message.hand_over(self._send))

    def _on_stop(self) -> None:
        self.bench.tasks.spawn(self.bench.engine.conversations.cancel(self._id))

    def _on_retry(self) -> None:
        if self._thread:
            self.bench.tasks.spawn(self._send(self._thread.messages[-1].text))

    def _on_to_brief(self) -> None:
        if not (thread := self._thread):
            return
        lines = [f"Do what I worked out with {self.name.text()} in this conversation."]
        for message in thread.messages[-_EXCHANGES_IN_A_BRIEF:]:
            lines.append(f"Me: {message.text}")
            turn = thread.turns.get(message.turn_id)
            if turn and turn.finished and turn.finished.status == "done":
                lines.append(f"{self.name.text()}: {turn.finished.text}")
        self.bench.wants.emit("brief", "\n\n".join(lines))
