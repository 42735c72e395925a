"""Pitfalls as rows of `recall` and `pitfalls`, and the text behind their ids."""

from gitmem.base.errors import AmbiguousIdError, UnknownIdError
from gitmem.base.records import Entry, Hit
from gitmem.base.text import count, utc_time
from gitmem.stores.index.actions.pitfalls import (
    ID_PREFIX,
    Pitfall,
    known_ids,
    pitfalls,
    recurring_texts,
    way_past,
)
from gitmem.stores.index.index import Index
from gitmem.stores.index.terms import STOP, terms
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.sessions.claims import Claims

KIND = "pitfall"
_CLOSE_MATCH = 0.6  # the share of a query's words that a pitfall must hold


def is_id(wanted: str) -> bool:
    return wanted.strip().lower().startswith(ID_PREFIX)


def _may_quote(reader: Reader, pitfall: Pitfall) -> bool:
    return reader.may_quote(reader.with_index(lambda index: index.session(pitfall.example.key)))


def listing(reader: Reader) -> list[Pitfall]:
    found = reader.with_index(lambda index: list(pitfalls(index.db, Claims(reader.workspace).forgot_pitfall)))
    return [pitfall for pitfall in found if _may_quote(reader, pitfall)]


def resolve(reader: Reader, wanted: str) -> Pitfall:
    """Return the pitfall with this id or prefix. An error that only one chat got past has an id too."""
    names = reader.with_index(lambda index: known_ids(index.db, wanted.strip().lower()))
    found = reader.with_index(lambda index: [each for name in names if (each := way_past(index.db, name))])
    if len(found) > 1:
        raise AmbiguousIdError(wanted, [each.id for each in found])
    if not (found and _may_quote(reader, found[0])):
        raise UnknownIdError(f"unknown id {wanted!r}; `git mem pitfalls` lists ids")
    return found[0]


def as_hit(pitfall: Pitfall) -> Hit:
    example, when = pitfall.example, pitfall.latest.when
    said = f"`{example.fix}` works where `{example.command}` fails: {example.error}"
    return Hit(Entry(pitfall.id, KIND, example.key, when, "pitfalls", title=said), "", when, said, False)


def lines_of(pitfall: Pitfall) -> list[str]:
    example = pitfall.example
    return [
        f"Failed: {example.command}",
        f"Error:  {example.error}",
        f"{'First: ' if example.prepares else 'Worked:'} {example.fix}",
        f"Seen:   in {count(pitfall.chats, 'chat')}, such as {example.session}:{example.turn}",
    ]


def as_json(pitfall: Pitfall) -> dict[str, object]:
    example = pitfall.example
    return {
        "id": pitfall.id,
        "command": example.command,
        "error": example.error,
        "worked": example.fix,
        "chats": pitfall.chats,
        "when": utc_time(pitfall.latest.when),
        "example": f"{example.session}:{example.turn}",
    }


def find(reader: Reader, query: str) -> list[Hit]:
    """Return the pitfalls that hold most of the query's words."""
    wanted = {term for term in terms(query) if term[0] != STOP}

    def matches(text: str) -> bool:
        shared = wanted.intersection(terms(f"pitfall {text}"))
        return bool(shared) and len(shared) >= _CLOSE_MATCH * len(wanted)

    def likely(index: Index) -> list[Pitfall]:
        """Working out a pitfall is slow, so the words of all its failures are looked at first."""
        names = {name for name, text in recurring_texts(index.db) if matches(f"{text} works where fails")}
        is_forgotten = Claims(reader.workspace).forgot_pitfall
        return list(pitfalls(index.db, lambda name: name not in names or is_forgotten(name))) if names else []

    found = ((pitfall, as_hit(pitfall)) for pitfall in reader.with_index(likely))
    return [hit for pitfall, hit in found if matches(hit.summary) and _may_quote(reader, pitfall)]
