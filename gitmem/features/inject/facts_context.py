"""Curated memory for a chat: an overview at its start, and with each prompt whatever has changed."""

import time

from gitmem.adapters.clients.interface import HookCall, Moment
from gitmem.base.text import count
from gitmem.base.workspace import Location
from gitmem.features.inject.already_given import AlreadyGiven
from gitmem.features.inject.quoting import fitting, quote
from gitmem.stores.curated.facts import CANDIDATE, ID_PREFIX, LEARNED, PINNED, Fact
from gitmem.stores.curated.scopes import scopes_of

OVERVIEW_BYTES = 4000
_TITLES = {PINNED: "Pinned", LEARNED: "Learned", CANDIDATE: "Recent"}
_FRAME = "What the user said to keep in mind, quoted from earlier chats. Their current request comes first."
_WITHDRAWN = "No longer holds: "
# Beside the ids of the facts that a chat was given, its record has these marks.
_READ_AT = "read-at."  # when the client read its instruction files
_SPARED = "spared."  # before the id of a fact that those files say
# Which files a client reads is a forecast at the start. By the second prompt, the transcript tells.
_STARTED, _CHECK_DUE = "started", "check-due"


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


def _marked(shown: AlreadyGiven, mark: str) -> list[str]:
    return [name.removeprefix(mark) for name in shown.written() if name.startswith(mark)]


def _read_at(shown: AlreadyGiven) -> float:
    return next((int(mark) / 1e9 for mark in _marked(shown, _READ_AT) if mark.isdecimal()), time.time())


def _spared(shown: AlreadyGiven, call: HookCall, facts: list[Fact], read_at: float) -> set[str]:
    if not facts:
        return set()
    from gitmem.features.inject.told_by_client import told_by_client

    return told_by_client(shown.chat.agent, call, facts, read_at)


def whole_overview(location: Location, of_parent: AlreadyGiven, call: HookCall) -> str:
    """Return all the facts that a subagent lacks. No record is kept of what it was given."""
    facts = _ranked(location)
    spared = _spared(of_parent, call, facts, _read_at(of_parent))
    lacking = [fact for fact in facts if fact.id not in spared]
    return "".join(_render("Memory", lacking)).rstrip() if lacking else ""


def overview(location: Location, shown: AlreadyGiven, call: HookCall, starting: bool) -> str:
    facts = _ranked(location)
    if not (starting or shown.is_known):
        return ""
    # Not every client reads its files again after a compaction.
    read_at = time.time() if call.moment == Moment.START and not call.compacted else _read_at(shown)
    marks = [] if starting else shown.written()
    spared = set() if starting or _CHECK_DUE in marks else set(_marked(shown, _SPARED))
    if starting:
        shown.clear()
    # Without a record of its own, a chat's transcript does not tell what was left out.
    offered = facts if starting or shown.writes else facts[:10]
    unsaid = [fact for fact in offered if starting or not (fact.id in shown or fact.id in spared)]
    spared |= _spared(shown, call, unsaid, read_at)
    new = [fact for fact in unsaid if fact.id not in spared]
    current = {fact.id for fact in facts}
    gone = [name for name in marks if name.startswith(ID_PREFIX) and name not in current]
    if starting or unsaid or gone or _STARTED in marks or _CHECK_DUE in marks:
        stage = [_STARTED] if starting else [_CHECK_DUE] if _STARTED in marks else []
        names = [_SPARED + name if name in spared else name for name in sorted(current)]
        shown.replace([f"{_READ_AT}{read_at * 1e9:.0f}", *(stage if spared else []), *names])
    sections = _render("Memory" if starting else "New Memory", new) if new else []
    if gone:
        sections.append(f"{_WITHDRAWN}{', '.join(gone[:40])}")
    return "".join(sections).rstrip()
