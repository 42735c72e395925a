"""What a killed writer leaves behind: drafts, which may hold session text, and locks on gitmem's refs."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, layout
from gitmem.base.layout import BANK
from gitmem.base.paths import data_home
from gitmem.base.workspace import Workspace

# Git's locks name no owner. It holds one for milliseconds, and itself waits a tenth of a second for it.
_GRACE_SECONDS = 2.0
_DRAFT = re.compile(r"\..+\.\d+-\d+\.tmp")


def _drafts_in(top: Path) -> Iterator[Path]:
    if not top.is_symlink():
        for folder, folders, names in os.walk(top):
            yield from (Path(folder, name) for name in (*folders, *names) if _DRAFT.fullmatch(name))


def drafts(workspace: Workspace) -> set[Path]:
    found = {*_drafts_in(workspace.state), *_drafts_in(data_home() / layout.MEMORIES)}
    for worktree in worktrees(workspace).values():
        found.update(_drafts_in(worktree.state))
        if in_bank := set(_drafts_in(worktree.bank)):
            found |= in_bank - {worktree.root / name for name in Git(worktree).tracked(BANK)}
    return found


def ref_locks(workspace: Workspace) -> list[Path]:
    walked = os.walk(workspace.common_dir / layout.REFS)
    locks = [Path(folder, name) for folder, _, names in walked for name in names if name.endswith(".lock")]
    return [*locks, *workspace.common_dir.glob(f"{layout.NOTES_REF}.lock")]


def _is_abandoned(path: Path) -> bool:
    """Return whether nobody holds or changes the file for the grace period. This may wait that long."""
    stamp, deadline = files.stamp(path), time.monotonic() + _GRACE_SECONDS
    with suppress(OSError):
        while files.stamp(path) == stamp and not files.is_held(path):
            if time.time() - path.lstat().st_mtime > _GRACE_SECONDS or time.monotonic() > deadline:
                return files.stamp(path) == stamp
            time.sleep(0.02)
    return False


def abandoned(paths: Iterable[Path]) -> Iterator[Path]:
    return filter(_is_abandoned, sorted(paths))


def remove(paths: Iterable[Path]) -> list[Path]:
    """Delete those of the paths that a killed writer abandoned, and return them."""
    removed = []
    for path in abandoned(paths):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
        removed.append(path)
    return removed


def clear(workspace: Workspace) -> list[Path]:
    return remove([*drafts(workspace), *ref_locks(workspace)])
