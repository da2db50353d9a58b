"""Direct threads: one lasting conversation with each employee of a floor."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.settings import NO_OPTIONS, RunOptions
from dev3d_desktop.domain.thread_state import ThreadState
from dev3d_desktop.engine.api.conversations import Conversations, checked_text
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.thread import ThreadReply
from dev3d_desktop.engine.turn.spec import Section
from dev3d_desktop.home import project_digest
from dev3d_desktop.store import event_log

RECENT_WORK_SHOWN = 5
RUNS_LOOKED_AT = 20


class Threads:
    """Sends messages and reads threads. `Conversations` waits for a reply, or stops it."""

    def __init__(self, services: Services, conversations: Conversations) -> None:
        self._services = services
        self._conversations = conversations

    @staticmethod
    def id_of(floor: Floor, employee: str) -> str:
        return f"thread-{project_digest(floor.project)}-{floor.company.find(employee).id}"

    async def state(self, thread_id: str) -> ThreadState:
        return await self._services.database.read(event_log.thread_state, thread_id)

    async def send(self, floor: Floor, employee: str, text: str, options: RunOptions = NO_OPTIONS) -> str:
        """Returns the thread's id. The reply streams in the background."""
        thread_id = self.id_of(floor, employee)
        text = checked_text(text, "message")

        async def begin() -> ThreadReply:
            thread = await self.state(thread_id)
            message = ev.MessageSent(
                project=str(floor.project),
                employee=floor.company.find(employee).id,
                text=text,
                options=options,
                turn_id=f"chat-{len(thread.messages) + 1}",
                demo=floor.demo,
            )
            news = await self._recent_work(thread, message)
            context = Context(self._services, thread, floor.project, demo=floor.demo)
            await context.record(message)
            return ThreadReply(context, message, [news])

        await self._conversations.launch(thread_id, floor, options, begin)
        return thread_id

    async def _recent_work(self, thread: ThreadState, message: ev.MessageSent) -> Section:
        """Only what is news since the last message, so that a long thread does not repeat itself."""
        database = self._services.database
        since = max((turn.started.at for turn in thread.turns.values()), default=0)
        runs = {each.id: each for each in await database.read(event_log.runs, message.project, RUNS_LOOKED_AT)}
        turns = await database.read(event_log.recent_turns, message.project, message.employee)
        lines = []
        for turn in [each for each in turns if each.run_id in runs and each.at > since][:RECENT_WORK_SHOWN]:
            run = await database.read(event_log.run_state, turn.run_id)
            standing = f"that run is {run.status}"
            if run.result and run.result.files:
                files = ", ".join(run.result.files[:10])
                standing += f"; it changed {files}, {run.last_move or 'not applied to the project yet'}"
            lines.append(
                f'- For "{run.brief[:120]}" ({standing}): {turn.purpose}, on {turn.served_by}. '
                f"You said: {turn.text[:400]}\n  Why that model: {turn.route.reason}"
            )
        for run_id in filter(self._conversations.is_running, runs):
            run = await database.read(event_log.run_state, run_id)
            for open_turn in run.turns.values():
                if open_turn.started.employee == message.employee and not open_turn.finished:
                    purpose = open_turn.started.purpose
                    lines.append(f'- Right now, for "{run.brief[:120]}": {purpose}, on {open_turn.model}.')
        return Section("recent-work", "Your recent work here, newest first", "\n".join(lines))
