"""The store's backup in `refs/gitmem/local`: a parentless commit, so that removed text leaves the ref.

Git writes a folder's whole listing whenever one of its files changes. So only the sessions that changed last
are in `sessions/` itself, and the others are spread over 256 folders below `sessions/older/`.
"""

import json
from collections.abc import Iterator
from heapq import nlargest
from itertools import chain
from pathlib import PurePosixPath

from gitmem.adapters.git import broken_refs
from gitmem.adapters.git.engine import open_engine
from gitmem.base import files, layout, log
from gitmem.base.errors import GitError
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions import leftovers
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import FORMAT, SESSIONS, Store, check_format

NEWEST = 100
_FORMAT_WITH_OLDER = "2"  # a release that would miss the older sessions refuses this version
_MARK_FOLDERS = (PurePosixPath(layout.CLAIMS).name, PurePosixPath(layout.FORGOTTEN).name)


def _newer_path(key: str) -> str:
    return f"{SESSIONS}/{key}.md"


def _older_path(key: str) -> str:
    return f"{SESSIONS}/older/{checksum(key)[:2]}/{key}.md"


def save(workspace: Workspace) -> None:
    """Add what changed since the last save. A file that is lost or damaged keeps its last good version.

    A ref that has lost objects, as when a save overlaps `git gc --prune=now`, is made anew from the store.
    """
    with files.locked(workspace.lock_file("save")):
        leftovers.remove(leftovers.ref_locks(workspace))
        if (saving := workspace.state / layout.SAVING).exists():
            # Other programs use this name too, so these are removed only after a save of ours broke off.
            leftovers.remove((workspace.common_dir / "objects").glob("tmp_object_git2_*"))
        _delete_if_broken(workspace)
        if _add_changes(workspace) and _delete_if_broken(workspace):
            raise GitError(
                f"{layout.LOCAL_REF} was not saved, because git lost or cannot read its objects; "
                "run `git mem flush`, and `git fsck` if that fails too"
            )
        saving.unlink(missing_ok=True)


def _delete_if_broken(workspace: Workspace) -> bool:
    if is_broken := broken_refs.is_broken(workspace, layout.LOCAL_REF):
        broken_refs.delete(workspace, layout.LOCAL_REF)
    return is_broken


def _stamps(store: Store) -> dict[str, str]:
    """Return the stamp of each file of the store, by the path that it should have in the ref."""
    sessions = {key: stamp for key in store.all_keys() if (stamp := files.stamp(store.path(key)))}
    newest = set(nlargest(NEWEST, sessions, key=lambda key: files.modified_at(sessions[key])))
    marks = (f"{folder}/{name}" for folder in _MARK_FOLDERS for name in files.names_in(store.folder / folder))
    stamps = {path: files.stamp(store.folder / path) for path in marks}
    stamps["version"] = _FORMAT_WITH_OLDER if len(sessions) > NEWEST else str(FORMAT)
    for key, stamp in sessions.items():
        stamps[_newer_path(key) if key in newest else _older_path(key)] = stamp
    return stamps


def _add_changes(workspace: Workspace) -> bool:
    """Move the ref to a commit that has the store's changes, and return whether there were any."""
    store, record = Store(workspace), workspace.state / layout.LAST_SAVE
    engine, last = open_engine(workspace.worktree), files.read_state(record)
    base = engine.resolve(layout.LOCAL_REF)
    saved = last.get("stamps", {}) if base and last.get("commit") == base else {}
    stamps = _stamps(store)
    if not (changed := [path for path in stamps if stamps[path] != saved.get(path)]):
        return False
    lost = (PurePosixPath(path).stem for path in saved.keys() - stamps.keys())
    erased = {*store.forgotten.all(), *filter(Claims(workspace).is_forgotten, lost)}
    removals = ((path, None) for key in erased for path in (_newer_path(key), _older_path(key)))
    changes = chain(_public_files(store, changed, stamps["version"]), removals)
    files.append(workspace.state / layout.SAVING, ".")
    commit = engine.write_snapshot(layout.LOCAL_REF, base, changes)
    files.write_atomic(record, json.dumps({"commit": commit, "stamps": stamps}))
    return True


def _public_files(store: Store, paths: list[str], version: str) -> Iterator[tuple[str, bytes | None]]:
    for path in paths:
        if path == "version":
            yield path, f"{version}\n".encode()
        elif not path.startswith(f"{SESSIONS}/"):
            yield path, files.read_lossy(store.folder / path).encode()
        else:
            key = PurePosixPath(path).stem
            try:
                session = Session.decode(key, files.read_lossy(store.path(key)))
            except ValueError:
                continue
            yield path, session.public().encode().encode()
            yield _older_path(key) if path == _newer_path(key) else _newer_path(key), None


def _saved_files(workspace: Workspace, key: str | None) -> Iterator[tuple[str, bytes]]:
    """Yield what can be read of the ref: one session's file, or all files."""
    engine = open_engine(workspace.worktree)
    if not (commit := engine.resolve(layout.LOCAL_REF)):
        return
    try:
        version = dict(engine.read_files(commit, "version")).get("version", b"").decode(errors="replace")
        if version.strip() not in ("", _FORMAT_WITH_OLDER):
            check_format(version, layout.LOCAL_REF)
        for path in (_newer_path(key), _older_path(key)) if key else ("",):
            yield from engine.read_files(commit, path)
    except GitError as error:
        if not broken_refs.is_broken(workspace, layout.LOCAL_REF):
            raise
        log.report(workspace, f"reading {layout.LOCAL_REF}", error)  # the editable copies may still help


def recover(workspace: Workspace, store: Store, key: str | None = None) -> list[str]:
    """Restore what the ref has and the store lacks, for one session or all. Return the restored keys."""
    recovered = []
    for path, content in _saved_files(workspace, key):
        folder, _, name = path.rpartition("/")
        saved_key = name.removesuffix(".md")
        if name.startswith("."):
            continue
        if folder in _MARK_FOLDERS:
            # Tombstones may have been added since the store was lost.
            target = store.folder / path
            known = set(files.read_or_empty(target).split("\n"))
            lines = content.decode(errors="replace").split("\n")
            files.append(target, "".join(f"\n{line}" for line in lines if line and line not in known))
        elif path not in (_newer_path(saved_key), _older_path(saved_key)):
            continue
        elif not store.path(saved_key).exists() and not Claims(workspace).is_forgotten(saved_key):
            recovered.append(saved_key)
            store.stale.add(saved_key)
            store.unlinked.add(saved_key)
            files.write_atomic(store.path(saved_key), content)
    return recovered
