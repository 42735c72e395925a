"""Bringing back what is missing: the store from its ref, deleted sessions, and editable copies."""

from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.base import files
from gitmem.base.errors import GitmemError, UnknownIdError
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.copies import IN_GIT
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
        raise GitmemError(
            f"{prefix!r} is ambiguous; it could be:\n" + "\n".join(f"  {key}" for key in matches)
        )
    return prefix if prefix in matches else matches[0]


def write_missing_copies(upkeep: Upkeep) -> int:
    """Not those that the user deleted, nor those that git keeps, which come and go with a checkout."""
    upkeep.refresh()
    in_git = {
        home: copies.tracked | Git(copies.worktree).ever_tracked(IN_GIT)
        for home, copies in upkeep.copies.items()
    }
    written = 0
    for key in upkeep.store.all_keys():
        with upkeep.store.lock(key):
            if not ((session := upkeep.load(key)) and session.has_content):
                continue
            home, name = session.ledger["home"], session.ledger["name"]
            if home not in upkeep.copies or f"{IN_GIT}/{name}" in in_git[home]:
                continue
            if not (name and files.stamp(upkeep.copies[home].folder / name)):
                upkeep.copies[home].write(session)
                upkeep.publish(session)
                written += 1
    return written


def restore(upkeep: Upkeep, prefix: str | None = None) -> Restored:
    store, here = upkeep.store, upkeep.workspace.worktree.name
    for key in store.all_keys():
        upkeep.load(key)  # replaces a damaged one
    from_ref = snapshot.recover(upkeep.workspace, store)
    for key in from_ref:
        for copies in upkeep.copies.values():
            copies.manifest.forget(key)
    upkeep.refresh()
    undeleted = written = 0
    for key in [_one_key(store.all_keys(), prefix)] if prefix else store.all_keys():
        with store.lock(key):
            if not (session := upkeep.load(key)):
                continue
            ledger = session.ledger
            was_deleted, homeless = bool(ledger["deleted"]), ledger["home"] not in upkeep.copies
            if was_deleted or homeless:
                session.undelete()
                ledger["home"] = here if homeless else ledger["home"]
                store.save(session)
            copies = upkeep.copies[ledger["home"]]
            missing = not (ledger["name"] and files.stamp(copies.folder / ledger["name"]))
            if was_deleted or (missing and session.has_content):
                copies.prepare()
                upkeep.publish(session)
                written += 1
            undeleted += was_deleted
    upkeep.refresh()
    upkeep.save()
    return Restored(len(from_ref), undeleted, written)
