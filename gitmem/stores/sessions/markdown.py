"""A session's Markdown, cut into blocks that join up to the same text again."""

import re

from gitmem.base import frontmatter
from gitmem.base.private import PRIVATE, hide_private
from gitmem.base.records import BULLET
from gitmem.stores.sessions.turns import is_turn, number_of

LIVE_LOG = "## Live log"
SUMMARY = "## Summary"
NOTE = "## Note: "
# It takes the line break itself, since a mere look ahead would be tried at every character.
_BEFORE_BLOCK = "\n(?=## |" + BULLET.replace(r"(\d", r"(?:\d") + ")"


def heading_of(block: str) -> str:
    return block.partition("\n")[0].strip().lower()


class SessionText:
    """A session's header fields and blocks. A block is one turn with its details, or one `##` section."""

    def __init__(self, fields: dict[str, str], body: str = f"\n{LIVE_LOG}\n") -> None:
        self.fields = fields
        self.blocks = [block + "\n" for block in re.split(_BEFORE_BLOCK, body.removesuffix("\n"))]

    @classmethod
    def parse(cls, text: str) -> "SessionText":
        return cls(*frontmatter.split(text))

    def render(self) -> str:
        return frontmatter.join(self.fields, "".join(self.blocks))

    def public(self) -> "SessionText":
        fields = {key: hide_private(value) for key, value in self.fields.items()}
        return SessionText(fields, hide_private("".join(self.blocks)))

    @property
    def has_private(self) -> bool:
        return any(PRIVATE in block or "<private>" in block.lower() for block in self.blocks)

    @property
    def turns(self) -> list[str]:
        return [block for block in self.blocks if is_turn(block)]

    @property
    def summary(self) -> str:
        """The text of the last summary. Memory Bank adds one each time that a resumed session ends."""
        sections = [block for block in self.blocks if heading_of(block) == SUMMARY.lower()]
        return sections[-1].partition("\n")[2].strip() if sections else ""

    def place_of(self, number: int) -> int | None:
        for place in reversed(range(len(self.blocks))):
            if is_turn(self.blocks[place]) and number_of(self.blocks[place]) == number:
                return place
        return None

    def add_turns(self, turns: list[str], first: bool = False) -> None:
        """Add turns at the end of the log, or at its start if `first` is set."""
        if not turns:
            return
        places = range(len(self.blocks))[:: 1 if first else -1]
        nearest = next((place for place in places if is_turn(self.blocks[place])), None)
        if nearest is not None:
            previous = nearest - 1 if first else nearest
        elif LIVE_LOG.lower() in (headings := list(map(heading_of, self.blocks))):
            previous = headings.index(LIVE_LOG.lower())
        else:
            self.blocks += [f"\n{LIVE_LOG}\n", *turns]
            return
        if previous >= 0:
            self.blocks[previous] = self.blocks[previous].rstrip("\n") + "\n"
        following = self.blocks[previous + 1 : previous + 2]
        gap = "\n" if following and not is_turn(following[0]) else ""
        self.blocks[previous + 1 : previous + 1] = [*turns[:-1], turns[-1].rstrip("\n") + "\n" + gap]

    def replace_turn(self, place: int, turn: str) -> None:
        old = self.blocks[place]
        self.blocks[place] = turn.rstrip("\n") + old[len(old.rstrip("\n")) :]
