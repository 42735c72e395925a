"""Curated memory as every front end uses it: pin, find and forget, in a repository or outside one."""

import math
import unicodedata
from typing import Any

from gitmem.base.errors import AmbiguousIdError, UnknownIdError, UsageError
from gitmem.base.records import Entry, Hit
from gitmem.base.sanitize import sanitize
from gitmem.base.text import one_line, utc_time
from gitmem.base.workspace import Location
from gitmem.features.remember import same_project
from gitmem.stores.curated.facts import ID_PREFIX, LEARNED, PINNED, Fact
from gitmem.stores.curated.scopes import GLOBAL, PROJECT, Scope, scopes_of
from gitmem.stores.index.terms import STOP, terms

TEXT_LIMIT = 2000
KIND = "memory"


def keep_project_key(location: Location) -> str:
    """Tie a clone to its project's memory. Return a line for the user if it has joined another clone's."""
    return same_project.link(location.workspace) if location.workspace else ""


def default_scope(location: Location) -> str:
    return PROJECT if location.workspace else GLOBAL


def as_entry(text: str) -> str:
    """Return the text as `remember` will store it."""
    if len(text) > TEXT_LIMIT:
        raise UsageError(f"the text has {len(text):,} characters and the limit is {TEXT_LIMIT:,}; shorten it")
    entry = one_line(sanitize(unicodedata.normalize("NFC", text))).replace("<!--", "<! --")
    if not any(map(str.isalnum, entry.replace("[PRIVATE]", "").replace("[REDACTED]", ""))):
        raise UsageError("there is nothing to remember; give some text that is neither private nor a secret")
    return entry


def remember(location: Location, scope: str, text: str) -> Fact:
    location.settings.require_writing()
    entry = as_entry(text)
    if scope == PROJECT:
        keep_project_key(location)
    return scopes_of(location)[scope].pin(entry)


def facts(location: Location) -> list[Fact]:
    return [fact for scope in scopes_of(location).values() for fact in scope.facts()]


def listing(location: Location) -> list[dict[str, str | None]]:
    """Return every fact in force as `git mem facts` shows it, by scope and then by section."""
    return [
        {
            "id": fact.id,
            "scope": fact.scope,
            "section": fact.section,
            "text": sanitize(fact.text),
            "session": fact.source.session if fact.source else None,
            "learned_at": utc_time(fact.source.when) if fact.source else None,
            "path": str(scope.folder / fact.file),
        }
        for scope in scopes_of(location).values()
        for fact in scope.facts()
    ]


def as_hit(location: Location, fact: Fact, score: float = 0.0) -> Hit:
    file = scopes_of(location)[fact.scope].folder / fact.file
    when, text = fact.source.when if fact.source else file.stat().st_mtime, sanitize(fact.text)
    entry = Entry(fact.id, KIND, fact.source.session if fact.source else "", when, fact.path, title=text)
    return Hit(entry, "", when, text, superseded=False, score=score)


def find(location: Location, query: str) -> list[Hit]:
    """Return the matching entries, best first. A score is the share of the query's words that one holds."""
    known = facts(location)
    said = set(terms(query)) if known else set()
    wanted = {term for term in said if term[0] != STOP} or said
    held = [(fact, wanted.intersection(terms(fact.text))) for fact in known]
    rarity = {term: math.log(2 + len(known) / (1 + sum(term in h for _, h in held))) for term in wanted}
    found = [(fact, shared) for fact, shared in held if shared]
    found.sort(key=lambda pair: -sum(rarity[term] for term in pair[1]))
    return [as_hit(location, fact, len(shared) / len(wanted)) for fact, shared in found[:100]]


def is_id(wanted: str) -> bool:
    return wanted.strip().lower().startswith(ID_PREFIX)


def resolve(location: Location, wanted: str) -> Fact:
    found = [fact for fact in facts(location) if fact.id.startswith(wanted.strip().lower())]
    if not found:
        raise UnknownIdError(f"unknown id {wanted!r}; `git mem facts` lists ids")
    if len(found) > 1:
        raise AmbiguousIdError(wanted, [fact.id for fact in found])
    return found[0]


def reset(location: Location, scope: str) -> None:
    location.settings.require_writing()
    scopes_of(location)[scope].reset()


def _describe(scope: Scope) -> dict[str, Any]:
    file, last = scope.file(), scope.last_consolidation
    return {
        "path": str(scope.path),
        **{section: sum(fact.section == section for fact in file.facts) for section in (PINNED, LEARNED)},
        "candidates": len(scope.candidates()),
        "last_consolidation": utc_time(last) if last else None,
        "problems": [problem for each in (file, *scope.candidate_files()) for problem in each.problems],
    }


def status(location: Location) -> dict[str, dict[str, Any]]:
    """Return counts and paths for each scope, and no memory text."""
    return {name: _describe(scope) for name, scope in scopes_of(location).items()}
