"""Which of the user's other clones may be read, and what each is called in a row."""

import sqlite3
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from gitmem.adapters.git.discovery import workspaces_at
from gitmem.base import skipped
from gitmem.base.errors import DamagedError, GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import ALL_REPOS
from gitmem.base.workspace import Workspace
from gitmem.stores import clones
from gitmem.stores.reconcile.visitor import Visitor

T = TypeVar("T")
_ATTEMPTS = 3


class OtherClones:
    """The listed clones, less the one in which gitmem runs. None is opened until it is asked for."""

    def __init__(self, here: Workspace | None) -> None:
        self._here = here

    @cached_property
    def visitors(self) -> dict[str, Visitor]:
        """A reader for each clone that lets itself be read, by the clone's path."""
        own = self._here.common_dir if self._here else None
        found = {}
        for workspace in workspaces_at([folder for folder in clones.git_folders() if folder != own]):
            if workspace.enabled and workspace.settings[ALL_REPOS] and workspace.settings.injects:
                visitor = Visitor(workspace)
                try:
                    if visitor.store.exists():
                        found[str(workspace.root)] = visitor
                except (GitmemError, OSError) as error:
                    _pass_over(visitor, error)
        return found

    def read(self, work: Callable[[list[Visitor]], T]) -> T:
        """Run `work` on the clones. It runs again if one fails or changes meanwhile."""
        try:
            for _ in range(_ATTEMPTS):
                visitors = list(self.visitors.values())
                try:
                    result = work(visitors)
                    if not any(visitor.index_moved for visitor in visitors):
                        return result
                except (sqlite3.DatabaseError, DamagedError, OSError):
                    work([])  # a fault of this clone's own is raised here
                    self._set_faulty_aside(work)
                self._close()
            for visitor in self.visitors.values():
                visitor.trusts_index = False  # slow, but the store's files are always whole
            return work(list(self.visitors.values()))
        finally:
            self._close()

    def _set_faulty_aside(self, work: Callable[[list[Visitor]], object]) -> None:
        """Try each clone alone. One that fails is read without its index, and after that passed over."""
        for path, visitor in list(self.visitors.items()):
            try:
                work([visitor])
            except (sqlite3.DatabaseError, DamagedError, OSError) as error:
                if not visitor.trusts_index:
                    _pass_over(self.visitors.pop(path), error)
                visitor.trusts_index = False
            visitor.close()

    def _close(self) -> None:
        for visitor in self.visitors.values():
            visitor.close()


def _pass_over(visitor: Visitor, error: Exception) -> None:
    root = visitor.workspace.root
    skipped.add_place(root, f"passed over {abbreviate_home(root)}: {error}")


def short_names(paths: set[str]) -> dict[str, str]:
    """Return each clone's folder name, with as many of the folders above it as tell it from the others."""
    names = {}
    for path in paths:
        parts, others = Path(path).parts, [Path(other).parts for other in paths - {path}]
        depth = 1
        while any(other[-depth:] == parts[-depth:] for other in others):
            depth += 1
        names[path] = str(Path(*parts[-depth:]))
    return names
