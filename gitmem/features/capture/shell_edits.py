"""Files that changed while a turn's shell commands ran. The transcript does not name them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.engine import EngineChoice
from gitmem.base.layout import BANK
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

MAX_FILES = 200
MAX_BYTES = 1024 * 1024
MAX_TURN_BYTES = 2 * MAX_BYTES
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

    def _small_enough(self, paths: list[str]) -> list[str]:
        """Return the files whose lines are read: the smallest first, as many as a turn's limit allows."""
        sizes = dict.fromkeys(paths, 0) | Git(self.worktree).sizes_at_head(paths)
        for path in paths:
            if (file := self.worktree.root / path).is_file():
                sizes[path] = max(sizes[path], file.lstat().st_size)
        small = sorted((path for path in paths if sizes[path] <= MAX_BYTES), key=sizes.__getitem__)
        totals = accumulate(sizes[path] for path in small)
        return [path for path, total in zip(small, totals, strict=True) if total <= MAX_TURN_BYTES]

    def during(self, runs: list[tuple[float, float]], edits: list[FileChange]) -> Iterator[FileChange]:
        """Yield the diff against HEAD of each file that changed in a run, less the turn's own edits."""
        paths = [
            path
            for path, times in self._dirty.items()
            if any(start - _TICK <= when <= end + _TICK / 10 for when in times for start, end in runs)
        ]
        paths = paths[:MAX_FILES]
        engines = self.engines.for_diffs(self._small_enough(paths) if paths else [])
        for path in paths:
            if path not in engines:
                yield FileChange(path)
                continue
            diff, own = engines[path].diff_against_head(path), [edit for edit in edits if edit.path == path]
            added = _not_yet_counted(diff.added, [line for edit in own for line in edit.added])
            removed = _not_yet_counted(diff.removed, [line for edit in own for line in edit.removed])
            yield FileChange(path, added, removed)
