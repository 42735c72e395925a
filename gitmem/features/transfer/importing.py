"""`import FILE`: merging an export file into this clone's memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.base.errors import GitmemError
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.workspace import Location
from gitmem.features.forget.facts import remove_from_sessions
from gitmem.features.forget.sessions import drop_derived_text, erase_session
from gitmem.features.remember.learning import drop_unsupported
from gitmem.features.transfer import export_file
from gitmem.features.transfer.facts import (
    forgotten_among,
    merge_facts,
    read_fact,
    read_tombstone,
    removed_here,
)
from gitmem.features.transfer.project import Project
from gitmem.features.transfer.sessions import portable, take_session
from gitmem.stores.curated.facts import Fact
from gitmem.stores.curated.scopes import PROJECT, Tombstone, scopes_of
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.claims import SESSION, Claims
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.session import Session


class Merged(NamedTuple):
    sessions: int
    facts: int
    erased_sessions: int
    removed_facts: list[Fact]
    left_out: list[Fact]  # which the user has removed here
    tracked_copies: list[str]  # of erased sessions, which git keeps


class _Forgotten(NamedTuple):
    key: str
    is_own: bool


_Item = Project | Session | Fact | Tombstone | _Forgotten | str


def _item(record: export_file.Record, redacts: bool) -> _Item:
    match record:
        case {"kind": "session", "id": str(key), "stored": str(stored)}:
            return portable(Session.decode(key, stored), redacts)
        case {"kind": "project"}:
            return Project.read(record)
        case {"kind": "fact"}:
            return read_fact(record)
        case {"kind": "forgotten-fact"}:
            return read_tombstone(record)
        case {"kind": "forgotten-session", "id": str(key)} if session_key(key) == key:
            return _Forgotten(key, is_own=True)
        case {"kind": "tombstone", "name": str(name)} if not name.startswith(SESSION):
            return name
        case {"kind": "tombstone", "name": str(name)}:
            if session_key(key := name.removeprefix(SESSION)) == key:
                return _Forgotten(key, is_own=False)
    raise ValueError("a record is of no known kind, or its id is not a plain name")


def _items(path: Path, redacts: bool) -> Iterator[_Item]:
    for record in export_file.records(path):
        try:
            yield _item(record, redacts)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
            reason = error if type(error) is ValueError else "a record has the wrong shape"
            raise export_file.refusal(path, f"is damaged ({reason})") from None


def merge_file(writer: Writer, path: Path, force: bool = False) -> Merged:
    """Check the whole file, then merge it. Tombstones go first, so that a kill lets nothing forgotten in."""
    workspace, claims = writer.workspace, Claims(writer.workspace)
    small = [item for item in _items(path, redacts=False) if not isinstance(item, Session)]
    for project in (item for item in small if isinstance(item, Project) and not force):
        if difference := project.difference_from(Project.of(workspace)):
            problem = f"is from another project, {project.name} ({difference})"
            raise export_file.refusal(path, problem, "If it belongs here, as a fork's does, add --force")
    facts = [item for item in small if isinstance(item, Fact)]
    scope = scopes_of(Location.of(workspace))[PROJECT]
    if facts and (problems := scope.file().problems):
        raise GitmemError(f"{problems[0]}, and try again; nothing was imported")
    stored, tracked = writer.store.key_set(), []
    for item in small:
        if isinstance(item, str):
            claims.keep_tombstone(item)
        elif isinstance(item, _Forgotten):
            if item.is_own and item.key not in writer.store.forgotten:
                tracked += erase_session(writer, item.key, announce=True)
            # Where a teammate's session was only hidden, the file has no say over its owner's clone.
            elif not claims.is_forgotten(item.key) and item.key not in stored:
                erase_session(writer, item.key, announce=False)
    erased = len(stored - writer.store.key_set())
    items = _items(path, workspace.settings[REDACT_SECRETS])
    sessions = sum(take_session(writer, item) for item in items if isinstance(item, Session))
    before = {fact.id for fact in scope.facts()}
    tombstones = {item for item in small if isinstance(item, Tombstone)}
    left_out = [] if force else removed_here(scope, facts, tombstones)
    removed = merge_facts(scope, [fact for fact in facts if fact not in left_out], tombstones)
    # The side that forgot a fact struck it only from the sessions that it had.
    if (sessions or removed) and (forgotten := forgotten_among(scope, [*facts, *removed])):
        reconcile(writer)
        for fact in forgotten:
            remove_from_sessions(writer, fact)
    drop_unsupported(writer)
    drop_derived_text(writer)
    snapshot.save(workspace)
    added = len({fact.id for fact in scope.facts()} - before)
    return Merged(sessions, added, erased, removed, left_out, tracked)
