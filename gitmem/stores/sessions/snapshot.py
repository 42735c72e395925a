"""The store's backup in `refs/gitmem/local`: a parentless commit, so that removed text leaves the ref."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath

from gitmem.adapters.git.engine import open_engine
from gitmem.base import files, layout
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions import leftovers
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import SESSIONS, Store, check_format

_FOLDERS = (SESSIONS, PurePosixPath(layout.CLAIMS).name, PurePosixPath(layout.FORGOTTEN).name)


def save(workspace: Workspace) -> None:
    """Add what changed since the last save. A file that is lost or damaged keeps its last good version."""
    store, record, claims = Store(workspace), workspace.state / layout.LAST_SAVE, Claims(workspace)
    with files.locked(workspace.lock_file("save")):
        leftovers.remove(leftovers.ref_locks(workspace))
        if (saving := workspace.state / layout.SAVING).exists():
            # Other programs use this name too, so these are removed only after a save of ours broke off.
            leftovers.remove((workspace.common_dir / "objects").glob("tmp_object_git2_*"))
        engine, last = open_engine(workspace.worktree), files.read_state(record)
        base = engine.resolve(layout.LOCAL_REF)
        saved = last.get("stamps", {}) if base and last.get("commit") == base else {}
        paths = ["version", *(f"{f}/{name}" for f in _FOLDERS for name in files.names_in(store.folder / f))]
        stamps = {path: files.stamp(store.folder / path) for path in paths}
        changed = [path for path in paths if stamps[path] != saved.get(path)]
        lost = (PurePosixPath(path).stem for path in saved.keys() - stamps.keys())
        erased = {*store.forgotten.all(), *filter(claims.is_forgotten, lost)}
        if changed:
            changes = chain(_public_files(store, changed), ((f"{SESSIONS}/{key}.md", None) for key in erased))
            files.append(saving, ".")
            commit = engine.write_snapshot(layout.LOCAL_REF, base, changes)
            files.write_atomic(record, json.dumps({"commit": commit, "stamps": stamps}))
        saving.unlink(missing_ok=True)


def _public_files(store: Store, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        text = files.read_lossy(store.folder / path)
        if path.startswith(f"{SESSIONS}/"):
            try:
                text = Session.decode(PurePosixPath(path).stem, text).public().encode()
            except ValueError:
                continue
        yield path, text.encode()


def recover(workspace: Workspace, store: Store, key: str | None = None) -> list[str]:
    """Restore what the ref has and the store lacks, for one session or all. Return the restored keys."""
    engine = open_engine(workspace.worktree)
    if not (commit := engine.resolve(layout.LOCAL_REF)):
        return []
    version = dict(engine.read_files(commit, "version")).get("version", b"")
    check_format(version.decode(errors="replace"), layout.LOCAL_REF)
    recovered = []
    for path, content in engine.read_files(commit, f"{SESSIONS}/{key}.md" if key else ""):
        folder, _, name = path.partition("/")
        if folder not in _FOLDERS or "/" in name or name.startswith("."):
            continue
        target = store.folder / path
        if folder != SESSIONS:
            # Tombstones may have been added since the store was lost.
            known = set(files.read_or_empty(target).split("\n"))
            lines = content.decode(errors="replace").split("\n")
            files.append(target, "".join(f"\n{line}" for line in lines if line and line not in known))
        elif not target.exists() and not Claims(workspace).is_forgotten(name.removesuffix(".md")):
            recovered.append(name.removesuffix(".md"))
            store.stale.add(recovered[-1])
            store.unlinked.add(recovered[-1])
            files.write_atomic(target, content)
    return recovered
