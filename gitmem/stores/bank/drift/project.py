"""What the checks look at: the bank's files, and the repository around them."""

import os
import posixpath
from functools import cached_property

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.engine import Engine, open_engine
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.drift.lines import BankLine, public_lines, without_comments
from gitmem.stores.bank.notes import note_stamps
from gitmem.stores.bank.textfile import TextFile

CORE = (layout.STATUS, layout.ROADMAP, layout.CHECKLIST, "backlog.md")


class NothingToCheckError(Exception):
    """A check does not apply here, for the reason given."""


def in_repository(name: str) -> str:
    return f"{BANK}/{name}"


class Project:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.worktree, self.git = workspace, workspace.worktree, Git(workspace.worktree)
        self.unreadable: list[Exception] = []
        self._lines: dict[str, list[BankLine]] = {}

    def text(self, name: str) -> str:
        """Return a bank file's text, or "" if it is missing or unreadable. Errors go to `unreadable`."""
        try:
            return "\n".join(TextFile(self.worktree, name).lines)
        except (GitmemError, OSError) as error:
            self.unreadable.append(error)
        return ""

    def lines(self, name: str) -> list[BankLine]:
        if name not in self._lines:
            self._lines[name] = list(public_lines(in_repository(name), self.text(name)))
        return self._lines[name]

    def statements(self, *names: str) -> list[BankLine]:
        """Return the non-empty lines of several files, without HTML comments."""
        return [line for name in names for line in without_comments(self.lines(name)) if line.text]

    @cached_property
    def notes(self) -> list[str]:
        return sorted(note_stamps(self.worktree))

    @cached_property
    def engine(self) -> Engine:
        return open_engine(self.worktree)

    @cached_property
    def tracked(self) -> set[str]:
        return self.git.tracked(".")

    @cached_property
    def uncommitted(self) -> set[str]:
        return self.git.changed()

    @cached_property
    def present(self) -> set[str]:
        """The files that git knows to be here, including those outside a sparse checkout."""
        deleted = {path for path in self.uncommitted if not os.path.lexists(self.worktree.root / path)}
        return (self.tracked | self.uncommitted) - deleted

    @cached_property
    def _listing(self) -> str:
        return "".join(f"/{path}/\n" for path in self.present)

    def contains(self, path: str) -> bool:
        """Return whether a path stays in the repository once `..` and symlinks are followed."""
        root = self.worktree.root
        if "\0" in path or posixpath.normpath(path).split("/")[0] in ("", ".."):
            return False
        return os.path.commonpath([root, os.path.realpath(root / path)]) == str(root)

    def has_file(self, path: str) -> bool:
        normal = posixpath.normpath(path)
        return self.contains(path) and (os.path.isfile(self.worktree.root / path) or normal in self.present)

    def has(self, path: str) -> bool:
        """Return whether the repository has a file or a folder at this path."""
        return self.contains(path) and (
            os.path.exists(self.worktree.root / path)
            or f"\n/{posixpath.normpath(path)}/" in f"\n{self._listing}"
        )

    def has_anywhere(self, path: str) -> bool:
        """Return whether the path exists below any folder, as people leave off the start of a long one."""
        ending = f"/{posixpath.normpath(path)}/"
        return self.has(in_repository(path)) or self.has(path) or ending in self._listing

    def source(self, path: str) -> str:
        """Return the text of a file in the repository, or "" if there is no such file."""
        file = self.worktree.root / path
        return files.read_lossy(file) if self.contains(path) and file.is_file() else ""
