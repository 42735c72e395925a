"""`export`: writing a clone's sessions, tombstones and project facts to one file."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.workspace import Location
from gitmem.features.transfer import export_file
from gitmem.features.transfer.export_file import Record
from gitmem.features.transfer.facts import fact_record
from gitmem.features.transfer.project import Project
from gitmem.features.transfer.sessions import portable
from gitmem.stores.curated.scopes import PROJECT, scopes_of
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims


class Exported(NamedTuple):
    sessions: int
    facts: int
    tombstones: int
    warnings: list[str]


def _check_target(path: Path) -> None:
    if not path.parent.is_dir():
        raise GitmemError(f"there is no folder {path.parent}; make it, or name another file")
    if path.exists() and not (export_file.is_export(path) or (path.is_file() and not path.stat().st_size)):
        raise GitmemError(f"{path} exists and is not an export, so it is left alone; name another file")


def _sessions(reader: Reader, warnings: list[str]) -> list[Record]:
    """Return the sessions' records. One whose file may hold an edit that the store lacks is left out."""
    all_copies = reader.copies.values() if isinstance(reader, Writer) else ()
    unreadable, records = {key for copies in all_copies for key in copies.unreadable()}, []
    for session in filter(None, map(reader.load, reader.store.all_keys())):
        is_current = isinstance(reader, Writer) or reader.may_quote(reader.document(session).entry)
        if session.key in unreadable or not is_current:
            warnings.append(f"left out session {session.key[:8]}, whose file has an edit that was not read")
        else:
            stored = portable(session, reader.workspace.settings[REDACT_SECRETS]).encode()
            records.append({"kind": "session", "id": session.key, "stored": stored})
    return records


def export(reader: Reader, target: Path) -> Exported:
    workspace, path = reader.workspace, target.resolve()
    _check_target(path)
    scope = scopes_of(Location.of(workspace))[PROJECT]
    warnings: list[str] = []
    sessions, facts = _sessions(reader, warnings), list(map(fact_record, scope.facts()))
    tombstones: list[Record] = [
        *({"kind": "forgotten-session", "id": key} for key in reader.store.forgotten.all()),
        *({"kind": "tombstone", "name": name} for name in Claims(workspace).tombstones()),
        *({"kind": "forgotten-fact", **each._asdict()} for each in scope.tombstones()),
    ]
    project = {"kind": "project", **Project.of(workspace)._asdict()}
    files.write_atomic(path, export_file.encode([project, *tombstones, *sessions, *facts]))
    if workspace.settings.may_write:
        with suppress(OSError):  # the home may be read-only
            scope.note_exchanged(fact.id for fact in scope.facts())
    in_tree = path.is_relative_to(workspace.root) and not path.is_relative_to(workspace.common_dir)
    if in_tree and Git(workspace.worktree).not_ignored([str(path.relative_to(workspace.root))]):
        warnings.append(f"{target} holds your prompts and git does not ignore it; move it before you commit")
    return Exported(len(sessions), len(facts), len(tombstones), warnings)
