"""Direct threads: one lasting conversation with each employee of a floor."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.run_state import THREAD_PREFIX, RunState
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.job import READING, Job, Section
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.runs import NO_CHANGES, Runs, checked_text
from dev3d_desktop.engine.services import Services
from dev3d_desktop.engine.stages.context import guidance, new_code, the_project
from dev3d_desktop.engine.stages.mentions import mentioned_files, warn_of_mentions
from dev3d_desktop.engine.turn import take_turn
from dev3d_desktop.home import project_digest
from dev3d_desktop.store import event_log

RECENT_WORK_SHOWN = 5


class Threads:
    """A thread is logged like a run, with a turn for each message and a `run.finished` after each reply.

    `Runs.state`, `wait`, `answer` and `cancel` take its id. Turn `chat-N` answers the Nth of its `follow_ups`.
    """

    def __init__(self, services: Services, runs: Runs) -> None:
        self._services, self._runs = services, runs

    @staticmethod
    def id_of(floor: Floor, employee: str) -> str:
        return f"{THREAD_PREFIX}{project_digest(floor.project)}-{floor.company.find(employee).id}"

    async def send(self, floor: Floor, employee: str, text: str, options: RunOptions = NO_CHANGES) -> str:
        """Returns the thread's id. The reply streams in the background."""
        role, thread_id, text = floor.company.find(employee), self.id_of(floor, employee), checked_text(text, "message")

        async def opening(state: RunState) -> list[ev.Event]:
            first = ev.RunStarted(project=str(floor.project), brief=role.id, options=NO_CHANGES, demo=floor.demo)
            return [*([] if state.events else [first]), ev.RunResumed(options=options, follow_up=text)]

        async def reply(run: Run) -> ev.RunFinished:
            await run.prepare(fresh=True)
            await warn_of_mentions(run, text, run.state.base)
            earlier = next(reversed(run.state.turns), "")
            attached = await mentioned_files(run, text, run.state.base)
            sections = [*attached, await self._recent_work(run, role.id)]
            if earlier:
                sections.append(await new_code(run, text, earlier, attached))
            else:
                sections.append(await guidance(run))
                sections += await the_project(run, text, run.tree, with_code=True, attached=attached)
            number = len(run.state.follow_ups)
            job = Job(f"chat-{number}", role, "chat", "answering you", text, sections, READING, follows=earlier)
            return ev.RunFinished(status="done", summary=(await take_turn(run, job)).text)

        await self._runs.launch(thread_id, floor, options, opening, reply)
        return thread_id

    async def _recent_work(self, run: Run, employee: str) -> Section:
        """Only what is news since the last message, so that a long thread does not repeat itself."""
        since = max((turn.started.at for turn in run.state.turns.values()), default=0)
        database, project = self._services.database, str(run.project.root)
        runs = {each.id: each for each in await database.read(event_log.runs, project, 20)}
        turns = await database.read(event_log.recent_turns, project, employee)
        lines = []
        for turn in [each for each in turns if each.run_id in runs and each.at > since][:RECENT_WORK_SHOWN]:
            state = await self._runs.state(turn.run_id)
            files = ", ".join(state.result.files[:10]) if state.result else ""
            change = f"; it changed {files}, {state.last_move or 'not applied to the project yet'}" if files else ""
            lines.append(
                f'- For "{state.brief[:120]}" (that run is {state.status}{change}): {turn.purpose}, on '
                f"{turn.served_by}. You said: {turn.text[:400]}\n  Why that model: {turn.route.reason}"
            )
        lines += [
            f'- Right now, for "{each.brief[:120]}": {turn.started.purpose}, on {turn.model}.'
            for each in runs.values()
            if self._runs.is_running(each.id)
            for turn in (await self._runs.state(each.id)).turns.values()
            if turn.started.employee == employee and not turn.finished
        ]
        return Section("recent-work", "Your recent work here, newest first", "\n".join(lines))
