"""Sets of sessions that need something done, kept as files so that nobody scans the store."""

from gitmem.base import files
from gitmem.base.workspace import Workspace, Worktree


class Marks:
    def __init__(self, place: Workspace | Worktree, name: str) -> None:
        self._folder = place.state / name

    def add(self, key: str) -> None:
        files.append(self._folder / key, ".")

    def discard(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def __contains__(self, key: str) -> bool:
        return bool(files.stamp(self._folder / key))

    def all(self) -> list[str]:
        return files.names_in(self._folder)

    def stamps(self) -> dict[str, str]:
        return {key: files.stamp(self._folder / key) for key in self.all()}

    def discard_unchanged(self, stamps: dict[str, str]) -> None:
        """Remove the marks listed in `stamps`, except any that has been set again since."""
        for key, stamp in stamps.items():
            if files.stamp(self._folder / key) == stamp:
                self.discard(key)
