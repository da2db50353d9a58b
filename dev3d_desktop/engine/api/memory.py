"""Floor memory: short facts that the user writes, or accepts from what a run reported."""

import re

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import MAX_FACT_CHARS, Fact, FactKind
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.words import telling_words
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.store import memory

MAX_SUGGESTIONS = 12
WORDS_IN_A_FACT = 3


class Memory:
    """Lists, adds, edits and deletes a floor's facts."""

    def __init__(self, services: Services) -> None:
        self._database = services.database

    async def facts(self, floor: Floor, about: str = "") -> list[Fact]:
        """All of them, oldest first; or those that match `about`, best first."""
        if about.strip():
            return await self._database.read(memory.search, str(floor.project), telling_words(about) or about.split())
        return await self._database.read(memory.every, str(floor.project))

    async def add(
        self, floor: Floor, text: str, kind: FactKind = "convention", *, always: bool = False, run_id: str = ""
    ) -> Fact:
        return await self._database.write(memory.add, str(floor.project), _checked(text), kind, always, run_id)

    async def edit(
        self,
        floor: Floor,
        fact_id: int,
        text: str | None = None,
        kind: FactKind | None = None,
        always: bool | None = None,
    ) -> Fact:
        """None leaves a field as it is."""
        old = await self._database.read(memory.one, str(floor.project), fact_id)
        wording = old.text if text is None else _checked(text)
        fact = Fact(old.id, wording, kind or old.kind, old.always if always is None else always, old.run_id)
        await self._database.write(memory.replace, str(floor.project), fact)
        return fact

    async def delete(self, floor: Floor, fact_id: int) -> None:
        await self._database.write(memory.delete, str(floor.project), fact_id)

    @staticmethod
    def suggestions(run: RunState) -> list[str]:
        """The sentences of a run's report, or else of its builders' last words. Only `add` remembers one."""
        finished = [turn.finished for turn in run.turns.values() if turn.finished]
        built = [each.text for each in finished if each.stage == "build" and each.status == "done"]
        report = run.handoffs["report"].text if "report" in run.handoffs else "\n".join(built)
        prose = re.sub(r"(?s)```.*?```|(?m:^\s*(?:[-*#]+|\d+\.)\s+)", "\n", report)
        sentences = (" ".join(each.split()) for each in re.split(r"(?<=[.!?])\s+(?=[A-Z`])|\n", prose))
        fitting = (s for s in sentences if len(s) <= MAX_FACT_CHARS and len(telling_words(s)) >= WORDS_IN_A_FACT)
        return list(dict.fromkeys(fitting))[:MAX_SUGGESTIONS]


def _checked(text: str) -> str:
    text = " ".join(text.encode(errors="replace").decode().split())
    if not text:
        raise UserError("The fact is empty.")
    if len(text) > MAX_FACT_CHARS:
        raise UserError(
            f"A fact can have {MAX_FACT_CHARS} characters, and this has {len(text):,}. Write a skill instead."
        )
    return text
