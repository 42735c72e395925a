"""The one place that chooses an engine: pygit2 wherever it is right, else the git CLI."""

import re
from functools import cached_property
from pathlib import Path

from gitmem.adapters.git.cli_engine import CliEngine
from gitmem.adapters.git.command import Git, split_names
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.base.files import names_in, read_or_empty
from gitmem.base.workspace import Worktree

Engine = CliEngine  # the pygit2 engine is a subclass

_FEW_FILES = 5  # git diffs this many sooner than pygit2 loads
_COMMIT_HOOKS = "pre-commit|prepare-commit-msg|commit-msg|post-commit|reference-transaction|post-index-change"
_OFF = "(false|no|off|0|)"
_NOT_OFF = rf"(?!\n{_OFF}$)(\n.*)?"
# Each pattern matches a config key, a newline and the value. With these, libgit2 misreads the repository.
_REPOSITORY_REASONS = {
    "reftable": r"extensions\.refstorage\nreftable",
    "SHA-256": r"extensions\.objectformat\nsha256",
    "partial clone": r"extensions\.partialclone\n.*|remote\..*\.promisor\ntrue",
    "sparse checkout": rf"(core\.sparsecheckout|index\.sparse){_NOT_OFF}",
}
# With these, `git commit` does something that libgit2 does not.
_COMMIT_REASONS = {
    "signing": rf"commit\.gpgsign{_NOT_OFF}",
    "commit hooks": rf"hook\.(?!gitmem-).*\.event\n({_COMMIT_HOOKS})",
    "commit encoding": r"i18n\.commitencoding\n.*",
    "file modes": rf"core\.(filemode|symlinks)\n{_OFF}",
    "shared repository": r"core\.sharedrepository(\n.*)?",
}
# The signature and size of each index extension that libgit2 drops or cannot read.
_INDEX_EXTENSIONS = rb"(?s)(?:UNTR|FSMN|EOIE|IEOT)(....)"


def open_engine(worktree: Worktree) -> Engine:
    return EngineChoice(worktree).default


class EngineChoice:
    """It reads the config once, and loads pygit2, the slowest import of any hook, only to use it."""

    def __init__(self, worktree: Worktree) -> None:
        self.worktree, self.git = worktree, Git(worktree)

    @cached_property
    def default(self) -> Engine:
        """The engine for refs and history."""
        reason = self._configured(_REPOSITORY_REASONS)
        if not reason and any(name.startswith("sharedindex.") for name in names_in(self.worktree.git_dir)):
            reason = "split index"
        if not reason and self.worktree.name != "." and (self._common_dir / "shallow").exists():
            reason = "linked worktree of a shallow clone"  # libgit2 would walk past the end of its history
        if reason:
            return CliEngine(self.worktree, reason)
        from gitmem.adapters.git.pygit2_engine import open_pygit2

        return open_pygit2(self.worktree) or CliEngine(self.worktree, "pygit2 cannot open it")

    def for_diffs(self, paths: list[str]) -> dict[str, Engine]:
        """Return the engine that diffs each file. pygit2 takes a file's bytes as they are."""
        engines = dict.fromkeys(paths, CliEngine(self.worktree, "few files, filters or symlinks"))
        if len(paths) > _FEW_FILES:
            for path in set(paths) - self.git.with_attribute(paths, "filter", "working-tree-encoding"):
                if not (self.worktree.root / path).is_symlink():
                    engines[path] = self.default
        return engines

    def commit(self, status: FolderStatus, paths: list[str], subject: str) -> tuple[str, str]:
        """Commit these files as they are in the worktree. Returns the commit and the engine's name."""
        from gitmem.adapters.git.commit import by_cli

        if reason := self.default.reason or self._why_git_must_commit(status, paths):
            return by_cli.commit(status, paths, subject), CliEngine(self.worktree, reason).name
        from gitmem.adapters.git.commit import by_pygit2

        return by_pygit2.commit(status, paths, subject), self.default.name

    def _why_git_must_commit(self, status: FolderStatus, paths: list[str]) -> str | None:
        if reason := self._configured(_COMMIT_REASONS):
            return reason
        if not all(identity.email for identity in status.identities):
            return "empty email"
        if self._has_commit_hook_files():
            return "commit hooks"
        if self.git.with_attribute(paths, "filter", "working-tree-encoding", "ident"):
            return "filters"
        present = (self.worktree.root / path for path in paths if status.exists(path))
        if any(not file.is_symlink() and b"\r\n" in file.read_bytes() for file in present):
            return "line endings"
        index = self.worktree.git_dir / "index"
        content = index.read_bytes() if index.exists() else b""
        # The same letters in a file's name are followed by text, which is far too large as a size.
        ends = (found.end() + int.from_bytes(found[1]) for found in re.finditer(_INDEX_EXTENSIONS, content))
        return "index extensions" if any(end < len(content) for end in ends) else None

    def _has_commit_hook_files(self) -> bool:
        from gitmem.adapters.git.hook_files import hooks_folder, runs_users_code

        moved = any(row.startswith("core.hookspath") for row in self._config)
        folder = hooks_folder(self.worktree) if moved else self._common_dir / "hooks"
        return any(runs_users_code(folder / name) for name in _COMMIT_HOOKS.split("|"))

    @property
    def _common_dir(self) -> Path:
        return self.worktree.git_dir / read_or_empty(self.worktree.git_dir / "commondir").strip()

    @cached_property
    def _config(self) -> list[str]:
        """Git reads it, because libgit2 misses `git -c` and some conditional includes."""
        sections = r"^(commit|core|extensions|hook|i18n|index|remote)\."
        return split_names(self.git.run("config", "-z", "--get-regexp", sections, check=False))

    def _configured(self, reasons: dict[str, str]) -> str | None:
        for reason, pattern in reasons.items():
            if any(re.fullmatch(pattern, row, re.IGNORECASE) for row in self._config):
                return reason
        return None
