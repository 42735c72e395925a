"""The lines that a turn's shell commands changed in a worktree. The transcript does not name them.

They are what the turn's commits and the uncommitted files changed, less what others account for: the lines
that were uncommitted before, the turn's tool edits, other chats' work, and what git brought in.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.command import OFFLINE, Git
from gitmem.adapters.git.engine import EngineChoice
from gitmem.adapters.git.head_moves import Move, MoveDiff, blob_sizes, latest_moves, within_rebases
from gitmem.base import files
from gitmem.base.layout import BANK
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree
from gitmem.features.capture.baselines import (
    MAX_BYTES,
    MAX_FILES,
    MAX_TURN_BYTES,
    baselines_from,
    content_of,
    hash_each_line,
    hash_words,
)
from gitmem.features.capture.line_counts import Hashes, among, counted, in_sum, without
from gitmem.features.capture.other_chats import OtherChats, Theirs
from gitmem.features.capture.own_commits import is_someone_elses, moves_since
from gitmem.features.capture.shell_runs import TICK, Run, stash_balance
from gitmem.features.capture.shown_writes import spelled_out

_MOST_COMMITS = 30
_MOST_BASES = 5
_OWN_WORK = ("commit", "commit (initial)", "commit (amend)", "commit (merge)")
# While git waits for a conflict to be resolved, one of these names the commit that it is bringing in.
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^")

ToolEdits = Sequence[tuple[FileChange, float | None]]


class ShellEdit(NamedTuple):
    change: FileChange
    replaced: tuple[int, ...] = ()  # uncommitted lines that it removed, of which only the hashes are left
    is_sure: bool = True  # otherwise those lines are gone, but nothing shows that a command took them


def _change_times(path: Path) -> tuple[float, ...]:
    """A moved file keeps its mtime but not its ctime; a deleted one leaves only its folder's time."""
    if os.path.lexists(path):
        return path.lstat().st_mtime, path.lstat().st_ctime
    return (next(folder for folder in path.parents if os.path.exists(folder)).stat().st_mtime,)


class WorktreeNow:
    """What git says of a worktree, asked once for all the turns that are being recorded."""

    def __init__(self, worktree: Worktree) -> None:
        self.worktree, self.git, self.engines = worktree, Git(worktree), EngineChoice(worktree)
        self.changed: set[str] | None = None
        self.shared: set[str] = set()  # the files in which two chats' commands cannot be told apart

    def dirty(self) -> set[str]:
        if self.changed is None:
            self.changed = self.git.changed()
        return self.changed

    @cached_property
    def moves(self) -> list[Move]:
        return latest_moves(self.git)


class ShellEdits:
    """The work of one turn's runs in one worktree."""

    def __init__(
        self, now: WorktreeNow, runs: Sequence[Run], tool_edits: ToolEdits, others: OtherChats
    ) -> None:
        self.now, self.worktree, self.git = now, now.worktree, now.git
        self.runs, self.tool_edits, self.others = runs, tool_edits, others
        self.baselines = baselines_from(self.worktree, min(run.start for run in runs))
        self.before = self.baselines[0]
        self.moves = moves_since(runs, now.moves, self.before)
        self._took_older_stash, self._left_stash = stash_balance(runs)
        self._end = max([*(run.end for run in runs), *(when or 0 for _, when in tool_edits)])
        # A turn that had no Stop is recorded late. The next baseline shows the files as it left them.
        self._after = next((each for each in self.baselines if each.taken > self._end), None)

    def changed_afterwards(self, path: str) -> bool:
        """Return whether the file has changed since the turn."""
        return min(_change_times(self.worktree.root / path)) > self._end + TICK

    def _lines_as_left(self, path: str) -> Hashes | None:
        """Return a file's lines at the turn's end, if it has changed since and a baseline has them."""
        if self._after and path in self._after.files and self.changed_afterwards(path):
            return Counter(lines) if (lines := self._after.lines(path)) else None
        return None

    def _times(self, path: str) -> tuple[float, ...]:
        """Return when a file had last changed, as near to the turn's end as is known."""
        if self._after and self._lines_as_left(path):
            return (files.modified_at(self._after.files[path][0]),)
        return _change_times(self.worktree.root / path)

    def only_formatted(self, path: str) -> bool:
        return self.before.words.get(path) == hash_words(content_of(self.worktree, path))

    @cached_property
    def _diffs(self) -> list[MoveDiff]:
        """The moves that leave the worktree as it is: they only shift lines in or out of the history."""
        actions = _OWN_WORK if any(self._resets) else (*_OWN_WORK, "reset")
        moves = [move for move in self.moves if move.action in actions and move.old != move.new]
        rebased = set(within_rebases(self.now.moves))  # such a commit holds the lines of an earlier one
        moves = [move for move in moves if move not in rebased and not is_someone_elses(move, self.runs)]
        return [MoveDiff(self.git, move) for move in moves[:_MOST_COMMITS]]

    @cached_property
    def _resets(self) -> set[bool]:
        """For each `git reset` of the turn, whether it also changes the files."""
        commands = (command for run in self.runs for command in run.git("reset"))
        return {bool({"--hard", "--keep", "--merge"} & set(command)) for command in commands}

    def _may_have_written(self, path: str) -> bool:
        file, writers = self.worktree.root / path, [run for run in self.runs if run.writers_of(path)]
        if not writers or (path in self.before.files and self.before.files[path][0] == files.stamp(file)):
            return False
        first, times = min(run.start for run in writers), self._times(path)
        by_git = (run for run in self.runs if run.has_git_write and run.start >= first)
        if any(run.covers(when) for run in [*writers, *by_git] for when in times):
            return True
        # A later tool edit hides the command's file time, as any change in a deleted file's folder does.
        is_hidden = not file.exists() or any(edit.path == path for edit, _ in self.tool_edits)
        if not file.exists() and any(run.covers(times[0]) for run in self.runs):
            return True
        return is_hidden and any(run.aims_at(path) for run in writers) and min(times) <= self._end + TICK

    def _small_enough(self, paths: list[str]) -> list[str]:
        """Return the files whose lines are read: the smallest first, as many as a turn's limit allows."""
        sizes = dict.fromkeys(paths, 0) | self.git.sizes_at_head(paths)
        blobs = [(path, blob) for diff in self._diffs for path in paths for blob in diff.blobs.get(path, ())]
        if blobs:
            for (path, _), size in zip(blobs, blob_sizes(self.git, [blob for _, blob in blobs]), strict=True):
                sizes[path] = max(sizes[path], size)
        for path in paths:
            if (file := self.worktree.root / path).is_file():
                sizes[path] = max(sizes[path], file.lstat().st_size)
        unknown = {path for path, (_, lines) in self.before.files.items() if lines is None}
        small = sorted({path for path in paths if sizes[path] <= MAX_BYTES} - unknown)
        small.sort(key=sizes.__getitem__)
        totals = accumulate(sizes[path] for path in small)
        return [path for path, total in zip(small, totals, strict=True) if total <= MAX_TURN_BYTES]

    def _versions(self, commit: str, paths: Iterable[str]) -> dict[str, Hashes]:
        """Return the lines of those of the files that a commit holds."""
        listed = [path for path in paths if commit and "\n" not in path]
        blobs = self.git.blobs([f"{commit}:{path}" for path in listed], **OFFLINE)
        found = zip(listed, blobs, strict=True)
        return {path: Counter(hash_each_line(blob)) for path, blob in found if blob is not None}

    def _sources(self, first_head: str) -> set[str]:
        """Return the commits whose lines git may have put into the worktree, without committing them."""
        named = [word for run in self.runs for word in run.sources() if re.fullmatch(r"[\w/.@{}~^-]+", word)]
        sources = {re.sub(r"^HEAD\b", first_head, word) for word in named[:10]}
        sources.update(name for name in _UNFINISHED if (self.worktree.git_dir / name.rstrip("^")).exists())
        if not any((self.worktree.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply")):
            sources.discard("REBASE_HEAD")  # git may leave it behind when the rebase is over
        sources.update(f"{move.new}^2" for move in self.moves if move.action == "commit (merge)")
        if len(self._resets) > 1:  # the reflog does not say which of them left the files as they were
            sources.update(move.old for move in self.moves if move.action == "reset" and move.old != move.new)
        if self._took_older_stash:
            printed = "".join(run.result.output for run in self.runs)
            dropped = re.findall(r"stash@\{\d+\} \(([0-9a-f]{40,64})\)", printed)
            stashes = dropped[:5] or self.before.stashes or ["stash"]
            sources.update(stashes, (f"{stash}^3" for stash in stashes))  # ^3 holds the untracked files
        return sources

    def _between_runs(self, path: str, lines: Hashes) -> Iterator[tuple[Hashes, Hashes]]:
        """Yield the file before and after each time that two baselines show to be free of the turn's runs."""
        last_end = max(run.end for run in self.runs)
        for earlier, later in pairwise(self.baselines):
            if path in later.files:
                previous, lines = lines, Counter(later.lines(path) or ())
                is_free = not any(run.start < later.taken and run.end > earlier.taken for run in self.runs)
                if is_free and later.taken < last_end:
                    yield previous, lines

    def _theirs(self, path: str) -> Theirs:
        editors = (key for baseline in self.baselines[1:] for key in baseline.editors.get(path, ()))
        since = self.before.taken or self.runs[0].start
        return self.others.part_in(self.worktree, path, since, editors)

    def _is_shared(self, path: str, theirs: Theirs) -> bool:
        """Return whether another chat's command may have written the lines as well as one of this turn's."""
        is_aimed_at = any(run.aims_at(path) for run in self.runs)
        return any(path in baseline.shared for baseline in self.baselines[1:]) or any(
            run.aims_at(path) or (not is_aimed_at and any(map(run.covers, self._times(path))))
            for run in theirs.runs
            if run.start < self._end
        )

    def _as_spelled_out(self, own: FileChange, is_shared: bool) -> FileChange:
        """Keep only the lines in the commands' own text, where they wrote no others or that is in doubt."""
        spelled = spelled_out(self.runs, own.path)
        if not (spelled.is_all or is_shared):
            return own
        removed = () if spelled.only_appends or is_shared else own.removed
        return FileChange(own.path, among(own.added, counted(spelled.lines)), removed)

    def _own_part(
        self, total: FileChange, committed: Hashes, brought: list[tuple[Hashes, Hashes]], moved: Hashes
    ) -> ShellEdit:
        """Take out of a file's change what others account for.

        `committed` is the file at the first HEAD. `brought` has it before and after each change of git's.
        """
        path, before, theirs = total.path, self.before, self._theirs(total.path)
        in_order = before.lines(path) or () if path in before.files else None
        lines = committed if in_order is None else Counter(in_order)
        since = (edit for edit, when in self.tool_edits if in_order is None or (when or 0) > before.taken)
        by_tools = in_sum(path, since)
        added, removed = counted(by_tools.added) + theirs.added, counted(by_tools.removed) + theirs.removed
        for old, new in [*self._between_runs(path, lines), *brought]:
            added, removed = added | (new - old), removed | (old - new)
        added, removed = added + (lines - committed), removed + (committed - lines)
        own = FileChange(path, without(total.added, added + moved), without(total.removed, removed))
        if as_left := self._lines_as_left(path):
            own = FileChange(path, among(own.added, as_left - lines), among(own.removed, lines - as_left))
        if is_shared := self._is_shared(path, theirs):
            self.now.shared.add(path)
        own = self._as_spelled_out(own, is_shared)
        is_deleted = not (self.worktree.root / path).exists() and any(run.names(path) for run in self.runs)
        if self._left_stash or is_shared:
            return ShellEdit(own)  # git or another chat took the other lines away
        # Git never saw the uncommitted lines that the commands replaced.
        left = counted(total.added) | (as_left or Hashes())
        gone = lines - committed - left - counted(by_tools.removed) - theirs.removed
        if is_sure := bool(own.added or own.removed or is_deleted or total.added):
            own = own._replace(removed=own.removed + without(by_tools.added, left + theirs.removed))
        return ShellEdit(own, tuple(line for line in in_order or () if line in gone), is_sure)

    def _candidates(self) -> list[str]:
        changed = {*self.now.dirty(), *(path for diff in self._diffs for path in diff.blobs)}
        changed.update(self.before.files, self._missing)  # a file may have lost all its uncommitted lines
        paths = sorted(path for path in changed if not path.startswith(f"{BANK}/"))
        return list(filter(self._may_have_written, paths))[:MAX_FILES]

    @cached_property
    def _missing(self) -> set[str]:
        """The files that had uncommitted lines, and are gone. Git may never have known them."""
        uncommitted = {*self.before.files, *(edit.path for edit, _ in self.tool_edits if edit.added)}
        return {path for path in uncommitted if not files.stamp(self.worktree.root / path)}

    def _is_as_before(self, path: str) -> bool:
        """Return whether an uncommitted file was only written again, as `git stash` and `pop` do."""
        if path not in self.before.files or any(edit.path == path for edit, _ in self.tool_edits):
            return False
        was = self.before.lines(path)
        return bool(was) and was == tuple(hash_each_line(content_of(self.worktree, path)))

    def edits(self) -> Iterator[ShellEdit]:
        if not (any(run.writes for run in self.runs) and (paths := self._candidates())):
            return
        read, dirty, before = self._small_enough(paths), self.now.dirty(), self.before
        engines = self.now.engines.for_diffs([path for path in read if path in dirty])
        steps = [change for diff in self._diffs for change in diff.changes(read)]
        steps += [engine.diff_against_head(path) for path, engine in engines.items()]
        first_head = self.moves[0].old if self.moves else "HEAD"
        sources = [self._versions(source, read) for source in self._sources(first_head)]
        # Git put their lines on top of the first HEAD, or of one that the turn went to.
        visited = [move.new for move in self.moves if sources and not move.is_commit and move.old != move.new]
        bases = [self._versions(head, read) for head in {*visited[-_MOST_BASES:]}]
        known = {path for baseline in self.baselines for path in baseline.files}
        committed = self._versions(first_head, (path for path in read if sources or path in known))
        # Uncommitted lines keep their authors when the turn renames their file.
        moved = Hashes()
        for path in self._missing & before.files.keys():
            moved += Counter(before.lines(path) or ()) - committed.get(path, Hashes())
        arrived = counted(line for step in steps if step.path not in before.files for line in step.added)
        arrived -= counted(line for edit, _ in self.tool_edits for line in edit.added)
        for path in paths:
            own_steps = [step for step in steps if step.path == path]
            if path in read and self._is_as_before(path):
                continue
            if path not in read or (own_steps and not any(step.added or step.removed for step in own_steps)):
                yield ShellEdit(FileChange(path))  # too large, binary or empty
                continue
            total, at_first = in_sum(path, own_steps), committed.get(path, Hashes())
            olds = [at_first, *(base.get(path, Hashes()) for base in bases)]
            brought = [(old, source[path]) for source in sources if path in source for old in olds]
            is_new = path not in before.files and not total.removed
            edit = self._own_part(total, at_first, brought, moved if is_new else Hashes())
            if path in self._missing:
                edit = edit._replace(replaced=tuple(line for line in edit.replaced if line not in arrived))
            if edit.change.added or edit.change.removed or edit.replaced:
                yield edit
