"""Sets of sessions that need something done, kept as files so that nobody scans the store."""

from pathlib import Path

from gitmem.base import files
from gitmem.base.workspace import Workspace, Worktree


class Marks:
    def __init__(self, place: Workspace | Worktree, name: str) -> None:
        self._place, self._name = place.state, name

    @property
    def _folder(self) -> Path:
        return self._place / self._name

    def add(self, key: str) -> None:
        files.append(self._folder / key, ".")

    def discard(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def stamp(self, key: str) -> str:
        """Return a text that changes whenever the mark is set again. It is empty if the mark is not set."""
        return files.stamp(f"{self._place}/{self._name}/{key}")

    def __contains__(self, key: str) -> bool:
        return bool(self.stamp(key))

    def all(self) -> list[str]:
        return files.names_in(self._folder)

    def stamps(self) -> dict[str, str]:
        return {key: self.stamp(key) for key in self.all()}

    def discard_unchanged(self, stamps: dict[str, str]) -> None:
        """Remove the marks listed in `stamps`, except any that has been set again since."""
        for key, stamp in stamps.items():
            if self.stamp(key) == stamp:
                self.discard(key)
