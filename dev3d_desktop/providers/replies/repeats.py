"""Notices a model that has begun to say the same thing again, which small ones then do until they are cut off."""

from collections import Counter

SHORTEST_PROSE = 80
SHORTEST_CODE = 30
MOST_OF_ONE_CODE_LINE = 12


class Repeats:
    def __init__(self) -> None:
        self._unfinished = ""
        self._said: Counter[str] = Counter()
        self._block: list[str] | None = None

    def found_in(self, delta: str) -> bool:
        """Whether a paragraph or a code block has now come twice, or a line of code very often."""
        *finished, self._unfinished = (self._unfinished + delta).split("\n")
        return any(self._is_repeat(line.strip()) for line in finished)

    def _is_repeat(self, line: str) -> bool:
        if self._block is None:
            self._block = [] if line.startswith("```") else None
            return len(line) >= SHORTEST_PROSE and self._count(line) > 1
        if line.startswith("```"):
            code = "\n".join(self._block)
            self._block = None
            return len(code) >= SHORTEST_CODE and self._count(f"```{code}") > 1
        self._block.append(line)
        return len(line) >= SHORTEST_CODE and self._count(line) > MOST_OF_ONE_CODE_LINE

    def _count(self, text: str) -> int:
        self._said[text] += 1
        return self._said[text]
