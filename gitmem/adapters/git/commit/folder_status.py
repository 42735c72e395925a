"""What a commit of one folder would start from. Nothing here writes or takes a lock."""

import re
from functools import cached_property
from typing import NamedTuple

from gitmem.adapters.git.cli_engine import CliEngine, TreeEntry
from gitmem.adapters.git.command import literal, split_names

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
_SUBMODULE = 0o160000


class Identity(NamedTuple):
    name: str
    email: str
    when: int
    zone_minutes: int


class FolderStatus:
    """Paths are relative to the root of the worktree."""

    def __init__(self, engine: CliEngine, folder: str) -> None:
        self.engine, self.worktree, self.git, self.folder = engine, engine.worktree, engine.git, folder
        self.branch, self.tip = engine.branch_ref(), engine.resolve("HEAD")

    @cached_property
    def identities(self) -> list[Identity]:
        """The author and the committer. libgit2 would miss variables, `author.*` and some includes."""
        found = []
        for role in ("AUTHOR", "COMMITTER"):
            name, email, date = re.split(r" <|> ", self.git.text("var", f"GIT_{role}_IDENT"))
            when, zone = date.split()
            minutes = int(zone[1:-2]) * 60 + int(zone[-2:])
            found.append(Identity(name, email, int(when), -minutes if zone.startswith("-") else minutes))
        return found

    @cached_property
    def codes(self) -> dict[str, str]:
        """Each changed path's two status letters; four if it is both staged as deleted and untracked."""
        # Git reads the status: libgit2 runs no filters, and misses a `!` rule in a nested .gitignore.
        codes: dict[str, str] = {}
        for row in split_names(self.git.run(*_STATUS)):
            codes[row[3:]] = codes.get(row[3:], "") + row[:2]
        return codes

    @cached_property
    def _in_head(self) -> dict[str, TreeEntry]:
        return self.engine.list_files(self.tip, self.folder) if self.tip else {}

    def is_committed(self, path: str) -> bool:
        return path in self._in_head

    def committed_text(self, path: str) -> str:
        if not self.is_committed(path):
            return ""
        return self.git.run("cat-file", "--filters", f"{self.tip}:{path}").decode("utf-8-sig", "replace")

    def exists(self, path: str) -> bool:
        """Return whether git sees a file here: a file or a symlink, and not behind a symlink."""
        file = self.worktree.root / path
        return (file.is_file() or file.is_symlink()) and file.parent.resolve() == file.parent

    def dirty_outside(self) -> list[str]:
        return [path for path in self.codes if not path.startswith(f"{self.folder}/")]

    def changes(self) -> set[str]:
        """Return the folder's files that differ from HEAD, without new ones that git is told to ignore."""
        inside = (path for path in self.codes if path.startswith(f"{self.folder}/"))
        return {path for path in inside if self._differs(path)}

    @cached_property
    def _staged_by_force(self) -> set[str]:
        ignored = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return set(split_names(self.git.run(*ignored, "--", literal(self.folder))))

    def _differs(self, path: str) -> bool:
        code, committed = self.codes[path], self._in_head.get(path)
        if not committed:
            return self.exists(path) and (code == "??" or path not in self._staged_by_force)
        if committed.mode == _SUBMODULE:
            return False
        if not self.exists(path):
            return True
        if code == "D ":  # the user is untracking an ignored file
            return False
        changed_once = " " in code and "?" not in code  # else the file may have undone what is staged
        return changed_once or self.git.text("hash-object", "--", path) != committed.blob
