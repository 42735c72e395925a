"""The engine for repositories that libgit2 cannot serve."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gitmem.adapters.git.command import Git, split_names
from gitmem.adapters.git.lookup import AGAINST_SLOW_DIFF
from gitmem.adapters.git.patches import read_patch
from gitmem.base import layout
from gitmem.base.files import scratch_folder
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

SNAPSHOT_AUTHOR = ("gitmem", "gitmem@localhost")
SNAPSHOT_MESSAGE = "Save the session store"
Changes = Iterable[tuple[str, bytes | None]]  # None removes the file
_PLAIN_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--ignore-cr-at-eol", "-U0")
# No path begins with a slash, so that marks a commit's row.
_PLAIN_LOG = ("--format=/%H %ct %P", "--name-only", "-z", "--no-renames", "--no-show-signature", "--no-color")


class LastChange(NamedTuple):
    when: int
    commit: str
    cut_off: bool  # where a shallow history ends, so the real change may be older


class CliEngine:
    def __init__(self, worktree: Worktree, reason: str) -> None:
        self.name = f"git CLI ({reason})"
        self.worktree = worktree
        self.git = Git(worktree)

    def resolve(self, ref: str) -> str | None:
        return self.git.text("rev-parse", "-q", "--verify", f"{ref}^{{commit}}", check=False) or None

    def read_files(self, commit: str, path: str = "") -> Iterator[tuple[str, bytes]]:
        rows = split_names(self.git.run("ls-tree", "-r", "-z", commit, "--", path or "."))
        listed = [row.split(maxsplit=3)[2:] for row in rows if row.startswith("100")]
        for (_, name), content in zip(listed, self.git.blobs([blob for blob, _ in listed]), strict=True):
            if content is not None:
                yield name, content

    def write_snapshot(self, ref: str, base: str | None, changes: Changes) -> str:
        commit = self.write_commit(base, changes)
        self.git.run("update-ref", ref, commit, base or "")
        return commit

    def write_commit(self, base: str | None, changes: Changes, parent: str | None = None) -> str:
        name, email = SNAPSHOT_AUTHOR
        identity = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
                    for part, value in (("NAME", name), ("EMAIL", email))}  # fmt: skip
        with scratch_folder(self.worktree.state / layout.COMMIT_DRAFT) as scratch:

            def in_scratch_index(*arguments: str, stdin: bytes = b"") -> str:
                plain = ("core.sparseCheckout", "index.sparse", "core.splitIndex", "core.fsmonitor")
                options = [word for key in plain for word in ("-c", f"{key}=false")]
                index = os.path.join(scratch, "index")
                output = self.git.run(
                    *options, *arguments, stdin=stdin, check=True, GIT_INDEX_FILE=index, **identity
                )
                return output.decode().strip()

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
            blobs = in_scratch_index(
                "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=sources
            ).split()
            entries = "".join(f"100644 {blob}\t{path}\0" for blob, path in zip(blobs, paths, strict=True))
            in_scratch_index("read-tree", base or "--empty")
            in_scratch_index("update-index", "-z", "--index-info", stdin=(entries + removed).encode())
            parents = ["-p", parent] if parent else []
            return in_scratch_index(
                "commit-tree", *parents, "-m", SNAPSHOT_MESSAGE, in_scratch_index("write-tree")
            )

    def diff_against_head(self, path: str) -> FileChange:
        if self.resolve("HEAD") and self.git.run("ls-tree", "HEAD", "--", f":(literal){path}"):
            paths = (f":(literal){path}", AGAINST_SLOW_DIFF)
            patch = self.git.run("diff-index", "-p", *_PLAIN_PATCH, "HEAD", "--", *paths)
        else:
            patch = self.git.run("diff", "--no-index", *_PLAIN_PATCH, "--", os.devnull, path, check=False)
        return read_patch(path, patch)

    def last_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
        head = self.resolve("HEAD")
        if not head or not paths:
            return {}
        shallow = self.git.text("rev-parse", "--is-shallow-repository") == "true"
        log = self.git.run(
            "-c", "log.follow=false", "log", *_PLAIN_LOG, "-c", "--root", "--full-history",
            f"--since=@{max(int(since), 0)} +0000", head, "--", *(f":(literal){path}" for path in paths),
            GIT_ALLOW_PROTOCOL="",
        )  # fmt: skip
        found: dict[str, LastChange] = {}
        for row in split_names(log):
            if row.startswith("/"):
                commit, when, *parents = row[1:].split()
                change = LastChange(int(when), commit, shallow and not parents)
                continue
            path = row.removeprefix("\n")
            if path in paths and (path not in found or change.when > found[path].when):
                found[path] = change
        return found
