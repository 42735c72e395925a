"""Adding to a turn what its shell commands wrote and committed."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from gitmem.adapters.git.command import Git
from gitmem.base.records import FileChange
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace, Worktree
from gitmem.features.capture.baselines import hash_each_line, take_baseline
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.other_chats import OtherChats
from gitmem.features.capture.own_commits import PastCommits, note_commits
from gitmem.features.capture.shell_edits import ShellEdit, ShellEdits, WorktreeNow
from gitmem.features.capture.shell_runs import Run
from gitmem.features.capture.shown_writes import shown_writes, spelled_out
from gitmem.features.capture.turn_builder import TurnBuilder
from gitmem.stores.links.alignment import align
from gitmem.stores.links.fingerprints import Line, Lines
from gitmem.stores.links.work import no_lines, record_lines
from gitmem.stores.sessions.session import TurnEntry

_WORDLESS = set(hash_each_line(b"\n)\n),\n):\n);\n]\n],\n];\n{\n}\n},\n};\n})\n});\n"))


def _accounted_for(change: FileChange, replaced: list[Line], runs: Sequence[Run]) -> FileChange:
    """Keep the added lines that the commands spell out, or that are known to have been there.

    The commands replaced uncommitted lines whose words no record has. Any other line may be one of those.
    """
    added, spelled = Lines.of(change.added), set(spelled_out(runs, change.path).lines)
    found = align(added, Lines(Lines.of(change.removed).listed() + replaced))
    old = {added.places[line] for line in found}
    kept = (line for place, line in enumerate(change.added) if place in old or line in spelled)
    return change._replace(added=tuple(kept))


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
        edits = {edit.change.path: edit for edit in shell.edits()}
        for edit in edits.values():
            self._add_edit(builder, edit, shell, runs[-1].end)
        for change, when in shown_writes(runs, self.places):
            if change.path not in edits and (not now.moves or shell.changed_afterwards(change.path)):
                builder.changes.append((change, when))

    def _add_edit(self, builder: TurnBuilder, edit: ShellEdit, shell: ShellEdits, when: float) -> None:
        change, path = edit.change, edit.change.path
        known = self._others.lines_written(shell.before.editors.get(path, []), path) if edit.replaced else {}
        replaced = [line for line in edit.replaced if line in known or line not in _WORDLESS]
        if not known.keys() >= set(replaced):
            is_formatted = known.keys().isdisjoint(replaced) and shell.only_formatted(path)
            others = [known[line] for line in replaced if line in known]
            change = FileChange(path) if is_formatted else _accounted_for(change, others, shell.runs)
            replaced = [] if is_formatted else replaced
        builder.add_shell_edit(change, when)
        if replaced:
            lines = [known.get(line, Line(line, True, ())) for line in replaced]
            self._replaced.append((builder.entry, path, lines, when))

    def finish(self, edited: Collection[str]) -> None:
        """Call it once the turns' changes are in the ledger. It leaves a baseline for chats in mid-turn."""
        for entry, path, lines, when in self._replaced:
            entry["files"].setdefault(checksum(path), no_lines(when))
            record_lines(entry, checksum(path), [], lines)
        for worktree, now in self._now.items() if self.live else ():
            if edited or now.changed:
                with suppress(OSError):  # the turn must be stored all the same
                    take_baseline(worktree, now.changed, edited, self._session, now.shared)
