"""The reply to one message in a direct thread: a single turn that can read the project as it is now."""

import asyncio
from collections.abc import Sequence

from dev3d_desktop.domain import events as ev
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.tools.table import READING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import abandon_turn, take_turn
from dev3d_desktop.engine.turn.mentions import mention_warnings, mentioned_files
from dev3d_desktop.engine.turn.spec import Section, TurnSpec


class ThreadReply:
    """The `Work` of answering a message. Unlike a run's, it is never resumed: the next message starts a new turn."""

    def __init__(self, context: Context, message: ev.MessageSent, news: Sequence[Section]) -> None:
        self.context = context
        self._message = message
        self._news = news

    async def carry_out(self) -> ev.RunFinished:
        context = self.context
        await context.take_snapshot()
        await asyncio.to_thread(lambda: context.copies.main.invalidate())  # one that a kill left is out of date
        await context.copies.start_making(context.copies.main, context.state.base)
        await context.prepare()
        await context.record(*await mention_warnings(context, self._message.text, context.state.base))
        reply = await take_turn(context, await self._turn())
        return ev.RunFinished(status="done", summary=reply.text)

    async def wind_up(self, result: ev.RunFinished) -> ev.RunFinished:
        await abandon_turn(self.context, self._message.turn_id)
        await asyncio.to_thread(lambda: self.context.copies.main.free())
        return result

    async def _turn(self) -> TurnSpec:
        context = self.context
        text = self._message.text
        tree = context.state.base
        earlier_turn = next(reversed(context.state.turns), "")
        attached = await mentioned_files(context, text, tree)
        sections = [*attached, *self._news]
        if earlier_turn:
            sections.append(await background.new_code(context, text, tree, earlier_turn, attached))
        else:
            sections.append(await background.guidance(context))
            sections += await background.the_project(context, text, tree, with_code=True, attached=attached)
        return TurnSpec(
            turn_id=self._message.turn_id,
            role=context.floor.company.find(self._message.employee),
            stage="chat",
            purpose="answering you",
            task=text,
            words_heard=len(context.state.words),
            copy=context.copies.main,
            tree=tree,
            sections=sections,
            tools=READING,
            follows=earlier_turn,
        )
