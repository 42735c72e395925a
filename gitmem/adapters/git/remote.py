"""The only git calls that use the network. They use and edit none of the user's refspecs."""

import os
from typing import NamedTuple

from gitmem.adapters.git.command import Git, split_names
from gitmem.base.errors import GitError
from gitmem.base.workspace import Worktree

_FETCH = ("--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


class TreeFile(NamedTuple):
    mode: str
    blob: str
    size: int
    path: str


def tree_files(git: Git, commit: str) -> list[TreeFile]:
    rows = (row.partition("\t") for row in split_names(git.run("ls-tree", "-r", "-l", "-z", commit)))
    fields = ((*facts.split(), path) for facts, _, path in rows)
    return [
        TreeFile(mode, blob, int(size) if size.isdigit() else 0, path) for mode, _, blob, size, path in fields
    ]


def _by_name(listing: bytes) -> dict[str, str]:
    return {name: commit for commit, name in map(str.split, os.fsdecode(listing).splitlines())}


def local_refs(git: Git, prefix: str) -> dict[str, str]:
    """Return the commit of each ref under `prefix`, oldest first."""
    listing = git.run("for-each-ref", "--sort=committerdate", "--format=%(objectname) %(refname)", prefix)
    return _by_name(listing)


class Remote:
    def __init__(self, worktree: Worktree, name: str | None) -> None:
        self.git = Git(worktree)
        known = self.git.text("remote").split()
        self.name = name or (known[0] if len(known) == 1 else "origin")
        if self.name not in known:
            choices = f"this clone has {', '.join(known)}" if known else "add one with `git remote add`"
            raise GitError(f"there is no remote {name or 'origin'!r}; {choices}")

    @property
    def url(self) -> str:
        return self.git.text("remote", "get-url", "--push", "--", self.name)

    def refs(self, *patterns: str) -> dict[str, str]:
        return _by_name(self.git.run("ls-remote", "--refs", "--", self.name, *patterns))

    def fetch(self, refs: dict[str, str]) -> None:
        """Copy each remote ref to the local ref that it maps to."""
        if refs:
            refspecs = os.fsencode("".join(f"+{source}:{target}\n" for source, target in refs.items()))
            self.git.run("fetch", "-q", *_FETCH, "--refmap=", "--stdin", "--", self.name, stdin=refspecs)

    def push(self, commit: str, ref: str, expected: str | None) -> None:
        """Point the remote's ref at the commit, only if it still names `expected`."""
        lease = f"--force-with-lease={ref}:{expected or ''}"
        options = ("-q", "--no-follow-tags", "--recurse-submodules=no", lease)
        self.git.run("push", *options, "--", self.name, f"{commit}:{ref}")
