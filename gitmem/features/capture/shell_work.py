"""Adding to a turn what its shell commands wrote and committed."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from gitmem.adapters.git.command import Git
from gitmem.base.records import FileChange
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace, Worktree
from gitmem.features.capture.baselines import content_of, hash_each_line, take_baseline
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.line_counts import counted, without
from gitmem.features.capture.other_chats import OtherChats
from gitmem.features.capture.own_commits import PastCommits, note_commits
from gitmem.features.capture.shell_carrying import found_again, only_known, without_gaps, without_moves
from gitmem.features.capture.shell_edits import ShellEdit, ShellEdits, WorktreeNow
from gitmem.features.capture.shell_runs import Run
from gitmem.features.capture.shown_writes import shown_writes, spelled_out
from gitmem.features.capture.turn_builder import TurnBuilder
from gitmem.stores.links.fingerprints import Line, Lines
from gitmem.stores.links.work import no_lines, record_lines
from gitmem.stores.sessions.session import TurnEntry

_WORDLESS = set(hash_each_line(b"\n)\n),\n):\n);\n]\n],\n];\n{\n}\n},\n};\n})\n});\n"))


def _typed_lines(shell: ShellEdits, edit: ShellEdit) -> Lines:
    """Return the new lines in the commands' own text, if that was written before any formatter ran."""
    path = edit.change.path
    spelled = spelled_out(shell.runs, path).lines
    if not counted(spelled).keys() >= set(edit.replaced):
        return Lines()
    uncommitted = shell.before.lines(path) if path in shell.before.files else None
    return Lines.of(without(spelled, Counter(uncommitted or ()) | counted(edit.change.removed)))


def _without_doubtful(
    shell: ShellEdits, edit: ShellEdit, change: FileChange, replaced: list[Line], certain: list[FileChange]
) -> tuple[FileChange, list[Line]]:
    """Return the part of a change that is the turn's own, even if it formatted someone's unknown lines."""
    is_deleted = not (shell.worktree.root / change.path).exists()
    if is_deleted or spelled_out(shell.runs, change.path).is_all:
        return change, replaced
    return only_known(change, replaced, _typed_lines(shell, edit), certain)


class ShellWork:
    """It serves one reading of a transcript. Only a `live` one can learn anything from the worktree.

    Lines that only a command's text shows go to the ledger, and not into the turn's counts: the file may have
    had them before.
    """

    def __init__(self, workspace: Workspace, places: RepositoryPaths, session: str, live: bool) -> None:
        self.worktree, self.places, self.live = workspace.worktree, places, live
        self._past_commits = PastCommits(Git(workspace.worktree))
        self._session, self._others = session, OtherChats(workspace, places, session)
        self._replaced: list[tuple[TurnEntry, str, list[Line], float]] = []
        self._now = {self.worktree: WorktreeNow(self.worktree)}

    def add_to(self, builder: TurnBuilder) -> None:
        by_worktree: dict[Worktree | None, list[Run]] = {}
        for run in map(Run, builder.shell_results):
            folder = run.result.call.folder
            worktree = (self.places.worktree_of(folder) if folder else None) or self.worktree
            by_worktree.setdefault(worktree if self.live and run.start and run.end else None, []).append(run)
        for place, runs in by_worktree.items():
            if place:
                self._add_from_worktree(builder, [run for run in runs if run.touches_files], place)
            else:
                self._past_commits.note(builder.entry, runs)
                builder.changes += shown_writes(runs, self.places)

    def _add_from_worktree(self, builder: TurnBuilder, runs: list[Run], worktree: Worktree) -> None:
        if not runs:
            return
        now = self._now.setdefault(worktree, WorktreeNow(worktree))
        shell = ShellEdits(now, runs, list(builder.changes), self._others)
        note_commits(builder.entry, runs, shell.moves, by_time_alone=True)
        if not now.moves:  # the reflog is switched off
            self._past_commits.note(builder.entry, runs)
        edits = list(shell.edits())
        self._add_edits(builder, edits, shell)
        edited = {edit.change.path for edit in edits if edit.is_sure}
        for change, when in shown_writes(runs, self.places):
            if change.path not in edited and (not now.moves or shell.changed_afterwards(change.path)):
                builder.changes.append((change, when))

    def _add_edits(self, builder: TurnBuilder, edits: list[ShellEdit], shell: ShellEdits) -> None:
        # Lines that a command took away may have been put elsewhere by a tool.
        everything = [*(edit.change for edit in edits), *(change for change, _ in shell.tool_edits)]
        came = counted(line for change in everything for line in change.added)
        changes, is_in_doubt = [], False
        for edit in edits:
            path = edit.change.path
            known = (
                self._others.lines_written(shell.before.editors.get(path, []), path) if edit.replaced else {}
            )
            replaced = [known[line] for line in edit.replaced if line in known]
            if edit.replaced and not replaced and shell.only_formatted(path):
                changes.append((FileChange(path), replaced))  # nothing else shows that it wrote no line
                continue
            unknown = [line for line in edit.replaced if line not in known and line not in _WORDLESS]
            # If the words of some replaced lines are not known, a program may have only formatted them.
            is_in_doubt |= any(line not in came for line in unknown) or any(
                len(it.runs) == 1 for it in replaced
            )
            replaced += [Line(line, True, ()) for line in unknown if line in came]
            if not edit.is_sure:
                replaced = found_again(replaced, everything)
            # The file's earlier state is known by how often it had each line, which shows no move.
            change = without_moves(edit.change) if path in shell.before.files else edit.change
            if change.added and (change.removed or replaced):
                change = without_gaps(change, content_of(shell.worktree, path), replaced)
            changes.append((change, replaced))
        found = [(edit, *each) for edit, each in zip(edits, changes, strict=True) if edit.is_sure or each[1]]
        # The lines that are certain to have come tell which of the removed ones only moved.
        certain = [_without_doubtful(shell, *each, [])[0] for each in found if is_in_doubt]
        for edit, change, replaced in found:
            if is_in_doubt:
                change, replaced = _without_doubtful(shell, edit, change, replaced, certain)
            # The turn may have gone on to commit the file, so the edit dates from its first writer.
            when = min(run.start for run in shell.runs if run.writers_of(change.path))
            builder.add_shell_edit(change, when)
            if replaced:
                self._replaced.append((builder.entry, change.path, replaced, when))

    def finish(self, edited: Collection[str]) -> None:
        """Call it once the turns' changes are in the ledger. It leaves a baseline for chats in mid-turn."""
        for entry, path, lines, when in self._replaced:
            entry["files"].setdefault(checksum(path), no_lines(when))
            record_lines(entry, checksum(path), [], lines)
        for worktree, now in self._now.items() if self.live else ():
            if edited or now.changed:
                with suppress(OSError):  # the turn must be stored all the same
                    take_baseline(worktree, now.changed, edited, self._session, now.shared)
