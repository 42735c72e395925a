"""One entry of curated memory, and its line in a file."""

import re
from typing import NamedTuple

from gitmem.base.text import parse_time, short_code, utc_time

PINNED, LEARNED, CANDIDATE = "pinned", "learned", "candidate"
ID_PREFIX = "mem."
_SOURCE = (
    r" *<!-- session (\S{1,128}):(\d{1,9}) (\S{1,30}) said (\d{1,4}-[0-9a-f]{8})(?: replaces (\S+))? -->"
)


class Source(NamedTuple):
    """The sentence that an entry was learned from."""

    session: str
    turn: int
    when: float
    mark: str


class Fact(NamedTuple):
    scope: str
    section: str
    text: str
    source: Source | None = None
    replaces: tuple[str, ...] = ()
    file: str = ""  # below the scope's folder
    lines: range = range(0)  # counted from 0

    @property
    def id(self) -> str:
        """The entry's id. It ignores the section, so consolidation changes no id."""
        return ID_PREFIX + short_code(f"{self.scope} {self.text.casefold().rstrip('.!')}", 7)

    @property
    def path(self) -> str:
        return f"{self.scope}/{self.file}"

    def render(self) -> str:
        if not self.source:
            return f"- {self.text}"
        session, turn, when, mark = self.source
        replaces = f" replaces {','.join(self.replaces)}" if self.replaces else ""
        return f"- {self.text} <!-- session {session}:{turn} {utc_time(when)} said {mark}{replaces} -->"


def with_source(fact: Fact) -> Fact:
    """Return the fact with the comment that `render` wrote moved from its text into its `source`."""
    if "<!--" not in fact.text or not (found := re.search(_SOURCE, fact.text)):
        return fact
    fact = fact._replace(text=(fact.text[: found.start()] + fact.text[found.end() :]).strip())
    if fact.section == PINNED:  # moved there by hand, so it no longer depends on its session
        return fact
    source = Source(found[1], int(found[2]), parse_time(found[3]) or 0, found[4])
    return fact._replace(source=source, replaces=tuple(found[5].split(",")) if found[5] else ())
