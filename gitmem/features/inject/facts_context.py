"""Curated memory for a chat: an overview at its start, and with each prompt whatever has changed."""

from gitmem.base.text import count
from gitmem.base.workspace import Location
from gitmem.features.inject.already_given import AlreadyGiven
from gitmem.features.inject.quoting import fitting, quote
from gitmem.stores.curated.facts import CANDIDATE, LEARNED, PINNED, Fact
from gitmem.stores.curated.scopes import scopes_of

OVERVIEW_BYTES = 4000
_TITLES = {PINNED: "Pinned", LEARNED: "Learned", CANDIDATE: "Recent"}
_FRAME = "What the user said to keep in mind, quoted from earlier chats. Their current request comes first."
_WITHDRAWN = "No longer holds: "


def _ranked(location: Location) -> list[Fact]:
    """Return the facts, pinned first and then the newest; within each, the project's before the global."""
    facts = [fact for scope in scopes_of(location).values() for fact in reversed(scope.facts())]
    return sorted(facts, key=lambda fact: (PINNED, CANDIDATE, LEARNED).index(fact.section))


def _render(title: str, facts: list[Fact]) -> list[str]:
    from gitmem.base.sanitize import sanitize  # a secret can come in by hand

    lines = {}
    room = OVERVIEW_BYTES - 400
    for fact in facts:
        # One that is too long does not keep out the shorter ones after it.
        if len(fact.text) < room and fitting([line := quote(f"{fact.id} · {sanitize(fact.text)}")], room):
            lines[fact], room = line, room - len(line.encode())
    sections = [f"# {title}\n{_FRAME}\n"]
    for section, heading in _TITLES.items():
        if own := [line for fact, line in lines.items() if fact.section == section]:
            sections.append(f"## {heading}\n{''.join(own)}")
    if left_out := len(facts) - len(lines):
        sections.append(f"({count(left_out, 'more item')} left out: memory_search finds them)\n")
    return sections


def whole_overview(location: Location) -> str:
    """Return all the facts, for an agent of which no record is kept."""
    return "".join(_render("Memory", facts)).rstrip() if (facts := _ranked(location)) else ""


def overview(location: Location, shown: AlreadyGiven, starting: bool) -> str:
    facts = _ranked(location)
    if starting:
        shown.clear()
    elif not shown.is_known:
        return ""
    # Without a record of its own, a chat's transcript does not tell what was left out.
    offered = facts if starting or shown.writes else facts[:10]
    new = [fact for fact in offered if starting or fact.id not in shown]
    current = {fact.id for fact in facts}
    gone = [name for name in shown.written() if name not in current]
    if new or gone:
        shown.replace(sorted(current))
    sections = _render("Memory" if starting else "New Memory", new) if new else []
    if gone:
        sections.append(f"{_WITHDRAWN}{', '.join(gone[:40])}")
    return "".join(sections).rstrip()
