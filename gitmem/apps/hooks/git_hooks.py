"""`git-mem hook git EVENT`: what gitmem does around a commit."""

import os
import sys
from pathlib import Path

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.freshness import hook_index
from gitmem.adapters.git.staged import private_lines_in_commit, staged_in_bank
from gitmem.apps.hooks.staleness import PREFIX, Nudge
from gitmem.base import layout, log
from gitmem.base.errors import GitmemError, NotARepositoryError
from gitmem.base.layout import BANK
from gitmem.base.text import one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.queue.jobs import JobKind, Queue


def _say(line: str) -> None:
    if line:
        print(one_line(line), file=sys.stderr, flush=True)


class _Commit:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.index = workspace, hook_index()
        self.writes = workspace.enabled and workspace.settings.captures and workspace.state.is_dir()
        self.by_gitmem = os.environ.get("GITMEM_BANK_COMMIT") == "1"  # which gives its own warnings

    def before(self) -> None:
        if self.by_gitmem:
            return
        nudge = Nudge(self.workspace, "commit", self.index)
        staged = staged_in_bank(self.workspace.worktree, self.index)
        for path, line in private_lines_in_commit(self.workspace.worktree, staged, self.index):
            _say(f"{PREFIX} warning: {path}:{line} adds <private> text, which git stores as it is.")
        updates_bank = any(not file.path.startswith(f"{BANK}/{layout.COPIES}/") for file in staged)
        if not updates_bank:
            _say(nudge.text())

    def after(self) -> None:
        if self.writes:
            Queue(self.workspace).add(JobKind.LINK)
        if not self.by_gitmem:
            _say(Nudge(self.workspace, "commit", self.index).text())


def _align_for_merge(names: list[str]) -> None:
    from gitmem.stores.bank.managed import align_blocks
    from gitmem.stores.bank.textfile import TextFile

    versions = [TextFile(Path(), name) for name in names]
    align_blocks(*versions)
    for version in versions:
        version.save()


def serve(event: str, arguments: list[str]) -> None:
    if event == "merge":
        _align_for_merge(arguments)
        return
    try:
        workspace = find_workspace()
    except NotARepositoryError:
        return
    if workspace.set_up and not workspace.enabled:
        return  # a line in the user's own hook outlives `uninstall`
    commit = _Commit(workspace)
    try:
        if event == "pre-commit":
            commit.before()
        elif event == "post-commit":
            commit.after()
        else:
            raise GitmemError("a git hook is called as `git-mem hook git pre-commit`, or post-commit")
    except Exception as error:
        if not commit.writes:
            raise
        log.report(workspace, f"hook git {event}", error)
