"""The interface that both engines serve, and the choice between them."""

import re
from collections.abc import Collection, Iterator
from typing import Protocol

from gitmem.adapters.git.cli_engine import Changes, CliEngine, LastChange
from gitmem.adapters.git.command import Git
from gitmem.base.files import names_in
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

# Configuration under which libgit2 cannot open the repository, or reads it wrongly.
_BEYOND_LIBGIT2 = (
    (r"extensions\.refstorage reftable", "reftable"),
    (r"extensions\.objectformat sha256", "SHA-256"),
    (r"extensions\.partialclone .*|remote\..*\.promisor true", "partial clone"),
    (r"(core\.sparsecheckout|index\.sparse) (true|on|yes|1)", "sparse checkout"),
)


class Engine(Protocol):
    name: str

    def resolve(self, ref: str) -> str | None:
        """The commit that a ref names."""

    def read_files(self, commit: str, path: str = "") -> Iterator[tuple[str, bytes]]:
        """The regular files of a commit: all, or the one at `path`."""

    def write_commit(self, base: str | None, changes: Changes, parent: str | None = None) -> str:
        """A commit of `base`'s files plus `changes`, which no ref names yet."""

    def write_snapshot(self, ref: str, base: str | None, changes: Changes) -> str:
        """Point `ref` at a parentless commit of `base` plus `changes`, if it still names `base`."""

    def diff_against_head(self, path: str) -> FileChange:
        """The lines that a file in the worktree has gained and lost since HEAD."""

    def last_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
        """The newest commit under HEAD to change each file, in one walk that stops at `since`.

        A merge counts only where it differs from every parent. Nothing is fetched: a partial clone
        that lacks the trees raises GitError.
        """


def reason_for_cli(worktree: Worktree) -> str | None:
    """Why pygit2 must not serve this repository, found without loading it."""
    config = Git(worktree).text("config", "--get-regexp", r"^(extensions|core|index|remote)\.", check=False)
    for pattern, reason in _BEYOND_LIBGIT2:
        if re.search(f"^(?:{pattern})$", config, re.MULTILINE | re.IGNORECASE):
            return reason
    if any(name.startswith("sharedindex.") for name in names_in(worktree.git_dir)):
        return "split index"
    return None


def open_engine(worktree: Worktree) -> Engine:
    """pygit2 wherever it is right, else the git CLI."""
    if reason := reason_for_cli(worktree):
        return CliEngine(worktree, reason)
    from gitmem.adapters.git.pygit2_engine import open_pygit2  # the slowest import that a hook can make

    return open_pygit2(worktree) or CliEngine(worktree, "pygit2 cannot open it")
