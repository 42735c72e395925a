"""Running the git CLI in one worktree, and the small look-ups that are not worth loading pygit2 for."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING

from gitmem.adapters.git.startup import neutral_environment
from gitmem.base.errors import GitError
from gitmem.base.workspace import Worktree

if TYPE_CHECKING:
    import subprocess

_BATCH = 200


def split_names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def join_names(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def _environment(variables: dict[str, str]) -> dict[str, str]:
    # Without GIT_OPTIONAL_LOCKS=0 even a read can make the user's own `git add` fail.
    return neutral_environment() | {"GIT_OPTIONAL_LOCKS": "0"} | variables


def run_git(*arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
    import subprocess  # which recall does without

    done = subprocess.run(["git", *arguments], input=stdin, env=_environment(variables), capture_output=True)
    if check and done.returncode:
        said = (done.stdout[-2000:] + done.stderr).decode(errors="replace").strip()
        raise GitError(f"git failed: {said or f'exit code {done.returncode}'}")
    return done.stdout


class Git:
    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree

    @property
    def _options(self) -> tuple[str, ...]:
        root = str(self.worktree.root)
        where = ("-C", root, "--git-dir", str(self.worktree.git_dir), "--work-tree", root)
        return (*where, "-c", "diff.autoRefreshIndex=false")

    def run(self, *arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
        return run_git(*self._options, *arguments, stdin=stdin, check=check, **variables)

    def stream(self, *arguments: str, stdin: IO[bytes], **variables: str) -> "subprocess.Popen[bytes]":
        import subprocess

        command, environment = ["git", *self._options, *arguments], _environment(variables)
        return subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )

    def blobs(self, names: list[str], **variables: str) -> Iterator[bytes | None]:
        """Each named object's content, or None if it is missing or no blob."""
        for first in range(0, len(names), _BATCH):
            batch = names[first : first + _BATCH]
            asked = os.fsencode("".join(f"{name}\n" for name in batch))
            answers = io.BytesIO(self.run("cat-file", "--batch", stdin=asked, check=False, **variables))
            for _ in batch:
                kind, size = [b"", b"", *answers.readline().split()][-2:]
                content = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
                yield content if kind == b"blob" else None

    def has_filter(self, path: str) -> bool:
        return split_names(self.run("check-attr", "-z", "filter", "--", path))[-1] not in (
            "unspecified",
            "unset",
        )

    def replace_ref(self, ref: str, commit: str) -> None:
        """Its reflog goes too, or that would keep erased text alive."""
        self.run("update-ref", ref, commit)
        self.run("reflog", "expire", "--expire=all", ref, check=False)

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
