"""The skills and remembered facts that one turn is given."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from dev3d_desktop.domain.words import telling_words
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.turn.spec import Section, TurnSpec
from dev3d_desktop.extensions.matching import Match, matches
from dev3d_desktop.extensions.skills import SKILL_FILE, SKILL_NOTE
from dev3d_desktop.store import memory

MAX_SKILLS = 3
MAX_MATCHING_FACTS = 6
SKILLS_SHARE_OF_WINDOW = 0.08
MAX_SKILL_TOKENS = 6000


@dataclass(frozen=True)
class Briefing:
    """The skills that match a turn and the facts that concern it. How many fit depends on the model's window."""

    candidates: Sequence[tuple[Match, Section]]
    facts: Section
    heard: str
    """The openings of the turns that this one follows, which are still in its context."""

    def skills(self, window: int) -> list[tuple[Match, Section]]:
        """The best that fit whole. One that the task names is given anyway, and paged."""
        chosen: list[tuple[Match, Section]] = []
        room = min(MAX_SKILL_TOKENS, int(window * SKILLS_SHARE_OF_WINDOW))
        for match, section in self.candidates:
            size = sizes.tokens(section.text)
            if match.named or (size <= room and len(chosen) < MAX_SKILLS):
                chosen.append((match, section))
                room -= size
        return chosen

    def reasons(self, window: int) -> tuple[str, ...]:
        return tuple(str(match) for match, _ in self.skills(window))

    def sections(self, window: int) -> list[Section]:
        fresh = [section for _, section in self.skills(window) if f"## {section.title}\n" not in self.heard]
        return [*fresh, self.facts]


async def briefing_for(context: Context, spec: TurnSpec) -> Briefing:
    topic = spec.about or spec.task
    heard = _heard(context, spec.follows)
    skills = await context.services.library.usable_skills(context.project.root)

    def candidates() -> list[tuple[Match, Section]]:
        found = matches(skills, spec.role.id, spec.stage, topic, spec.role.skills)
        return [(match, _section(match)) for match in found]

    facts = await context.services.database.read(
        memory.concerning, str(context.project.root), telling_words(topic), MAX_MATCHING_FACTS
    )
    lines = [f"- {fact.kind.capitalize()}: {fact.text}" for fact in facts if fact.text not in heard]
    remembered = Section("memory", prompt("memory"), "\n".join(lines), lambda chars: _first(lines, chars))
    return Briefing(await asyncio.to_thread(candidates), remembered, heard)


def _section(match: Match) -> Section:
    skill = match.skill
    folder = f"{SKILL_NOTE}{match.skill.name}"
    files = f"\n{prompt('skill_files', folder=folder)}" if skill.has_other_files() else ""
    return Section(f"{folder}/{SKILL_FILE}", prompt("skill", name=skill.name), skill.body + files)


def _heard(context: Context, turn_id: str) -> str:
    openings = []
    while turn_id in context.state.turns:
        turn = context.state.turns[turn_id]
        if turn.was_shrunk:  # what came before is only a summary now
            break
        openings.append(turn.started.prompt)
        turn_id = turn.started.follows
    return "\n".join(openings)


def _first(lines: list[str], chars: int) -> str:
    whole = "\n".join(lines)[: chars + 1].count("\n")
    return "\n".join([*lines[:whole], f"[{len(lines) - whole} more left out for lack of room]"])
