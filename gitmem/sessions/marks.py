"""Sets of sessions that need something done, kept as empty files so that nobody scans the store."""

from gitmem import files
from gitmem.workspace import Workspace

STALE = "stale"  # its copy or the index may be behind
DEFERRED = "deferred"  # it has a stub or notes for the bank
UNSUMMARIZED = "unsummarized"  # it never ended, and waits for catch-up


class Marks:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._folder = workspace.state / name

    def add(self, key: str) -> None:
        files.append(self._folder / key, "")

    def discard(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def __contains__(self, key: str) -> bool:
        return bool(files.stamp(self._folder / key))

    def all(self) -> list[str]:
        return files.names_in(self._folder)
