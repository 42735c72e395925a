"""Running the git CLI in one worktree, and the small look-ups that are not worth loading pygit2 for."""

import os
import subprocess
from collections.abc import Iterable

from gitmem.errors import GitError
from gitmem.git.discovery import neutral_environment
from gitmem.workspace import Worktree


def split_names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def join_names(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def run_git(*arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
    # Without GIT_OPTIONAL_LOCKS=0 even a read can make the user's own `git add` fail.
    environment = neutral_environment() | {"GIT_OPTIONAL_LOCKS": "0"} | variables
    done = subprocess.run(["git", *arguments], input=stdin, env=environment, capture_output=True)
    if check and done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise GitError(f"git failed: {said or f'exit code {done.returncode}'}")
    return done.stdout


class Git:
    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree

    def run(self, *arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
        root = str(self.worktree.root)
        where = ("-C", root, "--git-dir", str(self.worktree.git_dir), "--work-tree", root)
        return run_git(
            *where, "-c", "diff.autoRefreshIndex=false", *arguments, stdin=stdin, check=check, **variables
        )

    def text(self, *arguments: str, check: bool = True) -> str:
        return self.run(*arguments, check=check).decode(errors="replace").rstrip("\n")

    def branch(self) -> str:
        return self.text("symbolic-ref", "-q", "--short", "HEAD", check=False) or "HEAD"

    def latest_commits(self, limit: int, without: str) -> list[tuple[str, str]]:
        """Short id and subject of those that changed anything outside a folder."""
        log = ("log", f"-{limit}", "--no-merges", "--no-show-signature", "--format=%h %s", "HEAD", "--", ".")
        rows = self.text(*log, f":(exclude){without}", check=False).split("\n")
        return [(name, subject) for name, _, subject in (row.partition(" ") for row in rows if row)]

    def tracked(self, folder: str) -> set[str]:
        return set(split_names(self.run("ls-files", "-z", "--", f":(literal){folder}")))

    def changed(self, folder: str = ".") -> set[str]:
        """Files that are modified, new, deleted or staged. Git does this faster than libgit2."""
        status = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
        rows = split_names(self.run(*status, "--", f":(literal){folder}"))
        return {row[3:] for row in rows if not row.endswith("/")}

    def ever_tracked(self, folder: str) -> set[str]:
        """Files that some commit holds or held, on any branch or in a reflog."""
        log = ("log", "--exclude=refs/gitmem/*", "--all", "--reflog", "--format=", "--name-only", "-z")
        return set(split_names(self.run(*log, "--no-renames", "--", f":(literal){folder}", check=False)))

    def earlier_versions(self, path: str, limit: int = 10) -> list[bytes]:
        commits = self.text(
            "rev-list", f"-{limit}", "--skip=1", "HEAD", "--", f":(literal){path}", check=False
        )
        return [self.run("cat-file", "blob", f"{commit}:{path}", check=False) for commit in commits.split()]

    def not_ignored(self, paths: Iterable[str]) -> set[str]:
        """Git stops at a path in a submodule or behind a symlink; what it did not reach counts as ignored."""
        report = self.run("check-ignore", "-z", "-v", "-n", "--stdin", stdin=join_names(paths), check=False)
        fields = os.fsdecode(report).split("\0")
        return {path for rule, path in zip(fields[2::4], fields[3::4], strict=False) if rule[:1] in ("", "!")}

    def delete_refs(self, prefix: str) -> None:
        commands = self.run("for-each-ref", "--format=delete %(refname)", prefix)
        self.run("update-ref", "--stdin", stdin=commands)
