"""The commit that holds the bank and nothing else."""

from typing import NamedTuple

from gitmem.workspace import Workspace


class Outcome(NamedTuple):
    commit: str | None
    subject: str
    skipped: str  # the reason and the way out; empty if it committed or the bank was clean
    warnings: tuple[str, ...]
    engine: str


def commit_bank(workspace: Workspace, subject: str | None = None) -> Outcome:
    """Raises GitError when a hook rejects the commit or index.lock stays held."""
    raise NotImplementedError
