"""What "# Recent Sessions" says of a session: its summary, or else an extract from its own log."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from gitmem.base.records import SUPERSEDED, Part
from gitmem.base.text import count
from gitmem.stores.index.conclusions import WEAK, Statement, quoted, shortened, statements
from gitmem.stores.index.requests import asked_in, has_subject
from gitmem.stores.sessions.markdown import SessionText

EXTRACT_MARK = "(extract from the log, not a summary)"
SHOWN_FILES = 6


def _weight(turn: Part) -> float:
    """Score how much a turn says about its session. Edits and long exchanges score highest."""
    return 2 * bool(turn.edited) + min(len(turn.request), 120) / 120 + min(len(turn.body), 400) / 400


def _exchange(asked: str, found: list[Statement]) -> str:
    return " → ".join(filter(None, [f'"{shortened(asked, 110)}"', quoted(found, 220)]))


def _line(turn: Part) -> str:
    found = statements(turn.body)
    if asked := next(asked_in(turn.request[:1000]), ""):
        return _exchange(asked, found)
    # Alone, a reply such as "Pushed." says nothing.
    return quoted([each for each in found if each.weight >= WEAK and has_subject(each.text)], 280)


def extract(turns: Sequence[Part]) -> list[str]:
    """Return a line each for the first turn that says something, the last, and the most telling between."""
    places = range(len(turns))
    line = cache(lambda place: _line(turns[place]))
    first = next(filter(line, places), None)
    if first is None:
        return [f"- {_exchange(turn.request, statements(turn.body))}" for turn in turns[:1]]
    last = next(filter(line, reversed(places)))
    between = sorted(places[first + 1 : last], key=lambda place: -_weight(turns[place]))
    return [f"- {line(place)}" for place in sorted({first, last, next(filter(line, between), first)})]


def digest(text: SessionText, parts: Sequence[Part]) -> str:
    turns = [part for part in parts if part.request and not part.superseded]
    if text.summary and SUPERSEDED not in text.summary:
        # A resumed session's summary does not know its latest turn.
        if turns and text.fields.get("summarized", "").lower() == "false":
            return "\n".join([text.summary, "Since that summary:", *extract(turns[-1:])])
        return text.summary
    if not turns:
        return ""
    lines = [f"{count(len(turns), 'turn')} {EXTRACT_MARK}", *extract(turns)]
    if edited := Counter(path for turn in turns for path in turn.edited):
        more = f" and {len(edited) - SHOWN_FILES} more" if len(edited) > SHOWN_FILES else ""
        lines.append(f"- Edited: {', '.join(path for path, _ in edited.most_common(SHOWN_FILES))}{more}")
    return "\n".join(lines)
