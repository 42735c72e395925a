"""Files that changed while a turn's shell commands ran. The transcript does not name them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.engine import EngineChoice
from gitmem.base.layout import BANK
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

MAX_FILES = 200
MAX_BYTES = 1024 * 1024
# File times come from a coarser clock than the transcript's, and can trail it by a tick.
_TICK = 0.01


def _change_times(path: Path) -> tuple[float, ...]:
    """A moved file keeps its mtime but not its ctime; a deleted one leaves only its folder's time."""
    if path.exists() or path.is_symlink():
        return path.lstat().st_mtime, path.lstat().st_ctime
    return (next(folder for folder in path.parents if folder.exists()).stat().st_mtime,)


def _not_yet_counted(lines: tuple[str, ...], counted: list[str]) -> tuple[str, ...]:
    surplus = Counter(line.strip() for line in lines) - Counter(line.strip() for line in counted)
    return tuple(surplus.elements())


class ShellEdits:
    def __init__(self, worktree: Worktree) -> None:
        self.worktree, self.engines = worktree, EngineChoice(worktree)

    @cached_property
    def _dirty(self) -> dict[str, tuple[float, ...]]:
        paths = sorted(path for path in Git(self.worktree).changed() if not path.startswith(f"{BANK}/"))
        return {path: _change_times(self.worktree.root / path) for path in paths}

    def during(self, runs: list[tuple[float, float]], edits: list[FileChange]) -> Iterator[FileChange]:
        """Yield the diff against HEAD of each file that changed in a run, less the turn's own edits."""
        paths = [
            path
            for path, times in self._dirty.items()
            if any(start - _TICK <= when <= end + _TICK / 10 for when in times for start, end in runs)
        ]
        for path, engine in self.engines.for_diffs(paths[:MAX_FILES]).items():
            file = self.worktree.root / path
            if file.is_file() and file.stat().st_size > MAX_BYTES:
                yield FileChange(path)
                continue
            diff, own = engine.diff_against_head(path), [edit for edit in edits if edit.path == path]
            added = _not_yet_counted(diff.added, [line for edit in own for line in edit.added])
            removed = _not_yet_counted(diff.removed, [line for edit in own for line in edit.removed])
            yield FileChange(path, added, removed)
