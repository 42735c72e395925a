"""The git CLI engine. It serves every repository, and its methods are the interface of both engines."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from stat import S_ISREG
from typing import NamedTuple

from gitmem.adapters.git.command import AGAINST_SLOW_DIFF, PLAIN_LOG, Git, literal, split_names
from gitmem.adapters.git.freshness import CommitsBehind, Freshness, UncommittedLines
from gitmem.adapters.git.patches import read_patch
from gitmem.base import layout
from gitmem.base.files import scratch_folder
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

SNAPSHOT_AUTHOR = ("gitmem", "gitmem@localhost")
SNAPSHOT_MESSAGE = "Save the session store"
Changes = Iterable[tuple[str, bytes | None]]  # None removes the file
_INDEX_FEATURES = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor")
_PLAIN_INDEX = [word for key in _INDEX_FEATURES for word in ("-c", f"{key}=false")]
_PLAIN_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-cr-at-eol", "-U0")
# No path begins with a slash, so that marks a commit's row.
_CHANGED_FILES = ("--format=/%H %ct %P", "--name-only", "-z")


class LastChange(NamedTuple):
    when: int
    commit: str
    cut_off: bool  # where a shallow history ends, so the real change may be older


class TreeEntry(NamedTuple):
    mode: int
    blob: str


class CliEngine:
    def __init__(self, worktree: Worktree, reason: str) -> None:
        self.reason = reason  # why pygit2 does not serve; empty if it does
        self.name = f"git CLI ({reason})" if reason else "pygit2"
        self.worktree, self.git = worktree, Git(worktree)

    def resolve(self, ref: str) -> str | None:
        """Return the commit that a ref names."""
        return self.git.text("rev-parse", "-q", "--verify", f"{ref}^{{commit}}", check=False) or None

    def branch_ref(self) -> str:
        """Return the ref that HEAD follows, or an empty string if HEAD is detached."""
        return os.fsdecode(self.git.run("symbolic-ref", "-q", "HEAD", check=False)).removesuffix("\n")

    def list_files(self, commit: str, path: str = "") -> dict[str, TreeEntry]:
        """Return a commit's files, symlinks and submodules: all, or those at or under `path`."""
        rows = split_names(self.git.run("ls-tree", "-r", "-z", commit, "--", literal(path or ".")))
        fields = (re.split(r"\s", row, maxsplit=3) for row in rows)
        return {name: TreeEntry(int(mode, 8), blob) for mode, _, blob, name in fields}

    def read_files(self, commit: str, path: str = "") -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each regular file that `list_files` finds."""
        listed = self.list_files(commit, path)
        blobs = {name: file.blob for name, file in listed.items() if S_ISREG(file.mode)}
        for name, content in zip(blobs, self._read_blobs(list(blobs.values())), strict=True):
            if content is not None:
                yield name, content

    def _read_blobs(self, blobs: list[str]) -> Iterator[bytes | None]:
        return self.git.blobs(blobs)

    def write_snapshot(self, ref: str, base: str | None, changes: Changes) -> str:
        """Point `ref` at a parentless commit of `base` plus `changes`, if it still names `base`."""
        commit = self.write_commit(base, changes)
        self.git.run("update-ref", ref, commit, base or "")
        return commit

    def write_commit(self, base: str | None, changes: Changes, parent: str | None = None) -> str:
        """Return a new commit of `base`'s files plus `changes`, which no ref names yet."""
        with scratch_folder(self.worktree.state / layout.COMMIT_DRAFT) as scratch:
            variables = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            for role in ("AUTHOR", "COMMITTER"):
                variables[f"GIT_{role}_NAME"], variables[f"GIT_{role}_EMAIL"] = SNAPSHOT_AUTHOR

            def draft(*arguments: str, stdin: bytes = b"") -> str:
                process = self.git.start(*_PLAIN_INDEX, *arguments, stdin=stdin, **variables)
                return process.output().decode().strip()

            paths: list[str] = []
            removed = ""
            for path, content in changes:
                if content is None:
                    removed += f"0 {'0' * len(base or '')}\t{path}\0" if base else ""
                    continue
                with open(os.path.join(scratch, str(len(paths))), "wb") as out:
                    out.write(content)
                paths.append(path)
            sources = os.fsencode("".join(f"{scratch}/{number}\n" for number in range(len(paths))))
            blobs = draft("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=sources).split()
            entries = "".join(f"100644 {blob}\t{path}\0" for blob, path in zip(blobs, paths, strict=True))
            draft("read-tree", base or "--empty")
            draft("update-index", "-z", "--index-info", stdin=(entries + removed).encode())
            parents = ["-p", parent] if parent else []
            return draft("commit-tree", *parents, "-m", SNAPSHOT_MESSAGE, draft("write-tree"))

    def diff_against_head(self, path: str) -> FileChange:
        """Return the lines that a file in the worktree has gained and lost since HEAD."""
        if self.resolve("HEAD") and self.git.run("ls-tree", "HEAD", "--", literal(path)):
            paths = (literal(path), AGAINST_SLOW_DIFF)
            patch = self.git.run("diff-index", "-p", *_PLAIN_PATCH, "HEAD", "--", *paths)
        else:
            as_new = ("diff", "--no-index", f"-O{os.devnull}", "--src-prefix=a/", "--dst-prefix=b/")
            patch = self.git.run(*as_new, *_PLAIN_PATCH, "--", os.devnull, path, check=False)
        return read_patch(path, patch.decode(errors="replace"))

    def last_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
        """Return the newest commit under HEAD to change each file, in one walk that stops at `since`.

        A merge counts only where it differs from every parent. Missing trees raise GitError, unfetched.
        """
        head = self.resolve("HEAD")
        if not head or not paths:
            return {}
        shallow = self.git.text("rev-parse", "--is-shallow-repository") == "true"
        walk = ("-c", "--full-history", f"--since=@{max(int(since), 0)} +0000", head, "--")
        log = self.git.look_up(*PLAIN_LOG, *_CHANGED_FILES, *walk, *map(literal, paths))
        found: dict[str, LastChange] = {}
        for row in split_names(log.output()):
            if row.startswith("/"):
                commit, when, *parents = row[1:].split()
                change = LastChange(int(when), commit, shallow and not parents)
                continue
            path = row.removeprefix("\n")
            if path in paths and (path not in found or change.when > found[path].when):
                found[path] = change
        return found

    def measure_freshness(self) -> Freshness:
        """Return exact figures, however long the history."""
        dirty = UncommittedLines(self.worktree)
        return Freshness(self._commits_behind(), dirty.count(), from_init=dirty.from_init)

    def _commits_behind(self) -> int:
        return CommitsBehind(self.worktree).count()
