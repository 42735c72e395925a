"""Bringing back what is missing: the store from its ref, deleted sessions, and editable copies."""

from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.base import files
from gitmem.base.errors import AmbiguousIdError, UnknownIdError
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.copies import IN_GIT, Copies
from gitmem.stores.sessions.ids import public_id


class Restored(NamedTuple):
    from_ref: int
    undeleted: int
    files: int


def _one_key(keys: list[str], prefix: str) -> str:
    matches = [key for key in keys if key.startswith(prefix) or public_id(key).startswith(prefix)]
    if not matches:
        raise UnknownIdError(f"no session has the id {prefix!r}; `git mem restore` alone restores them all")
    if len(matches) > 1 and prefix not in matches:
        raise AmbiguousIdError(prefix, matches)
    return prefix if prefix in matches else matches[0]


def _lacks_copy(copies: Copies, name: str) -> bool:
    if copies.worktree.bankless:
        return False  # none is due
    return not (name and (files.stamp(copies.folder / name) or copies.is_stashed(name)))


def write_missing_copies(writer: Writer) -> int:
    """Write the missing copies and count them, except those that the user deleted or that git tracks."""
    reconcile(writer)
    in_git = {
        home: copies.tracked | Git(copies.worktree).ever_tracked(IN_GIT)
        for home, copies in writer.copies.items()
    }
    written = 0
    for key in writer.store.all_keys():
        with writer.store.lock(key):
            if not ((session := writer.load(key)) and session.has_content):
                continue
            home, name = session.ledger["home"], session.ledger["name"]
            if home not in writer.copies or f"{IN_GIT}/{name}" in in_git[home]:
                continue
            if _lacks_copy(writer.copies[home], name):
                writer.copies[home].write(session)
                writer.update_copy_and_index(session)
                written += 1
    return written


def restore(writer: Writer, prefix: str | None = None) -> Restored:
    store, here = writer.store, writer.workspace.worktree.name
    for key in store.all_keys():
        writer.load(key)  # replaces a damaged one
    from_ref = snapshot.recover(writer.workspace, store)
    for key in from_ref:
        for copies in writer.copies.values():
            copies.manifest.forget(key)
    reconcile(writer)
    undeleted = written = 0
    keys = [_one_key(store.all_keys(), prefix)] if prefix else store.all_keys()
    for key in keys:
        with store.lock(key):
            if not (session := writer.load(key)):
                continue
            ledger = session.ledger
            was_deleted, homeless = bool(ledger["deleted"]), ledger["home"] not in writer.copies
            if was_deleted or homeless:
                session.undelete()
                ledger["home"] = here if homeless else ledger["home"]
                store.save(session)
            copies = writer.copies[ledger["home"]]
            missing = _lacks_copy(copies, ledger["name"])
            if was_deleted or (missing and session.has_content):
                copies.prepare()
                writer.update_copy_and_index(session)
                written += not copies.worktree.bankless
            undeleted += was_deleted
    reconcile(writer)
    snapshot.save(writer.workspace)
    return Restored(len(from_ref), undeleted, written)
