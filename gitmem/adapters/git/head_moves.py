"""What HEAD did and when, from its reflog, and what each of its moves changed."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from gitmem.adapters.git.command import OFFLINE, PLAIN_LOG, Git, literal, split_names
from gitmem.adapters.git.patches import read_patch
from gitmem.base.records import FileChange

_TAIL_BYTES = 64 * 1024
_ENTRY = rb"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d+) [-+]\d+\t([^:\n]*):? ?(.*)"


class Move(NamedTuple):
    old: str  # empty before a branch's first commit
    new: str
    when: float  # in whole seconds, unless the reflog's file time tells more
    action: str  # such as "commit", "commit (amend)", "reset" or "checkout"
    subject: str
    place: float  # in the reflog's file, if it has one

    @property
    def is_commit(self) -> bool:
        return self.action.startswith("commit")


def latest_moves(git: Git) -> list[Move]:
    """Return HEAD's last few hundred moves, oldest first. Reading git's file spares a hook a process."""
    try:
        with open(git.worktree.git_dir / "logs/HEAD", "rb") as reflog:
            start = reflog.seek(max(reflog.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            entries = re.finditer(_ENTRY, reflog.read())
            written = os.fstat(reflog.fileno()).st_mtime
    except FileNotFoundError:
        return _moves_from_git(git) if (git.worktree.git_dir / "reftable").exists() else []
    moves = []
    for entry in entries:
        old, new, when, action, subject = (field.decode(errors="replace") for field in entry.groups())
        moves.append(
            Move(old if old.strip("0") else "", new, float(when), action, subject, start + entry.end())
        )
    if moves and moves[-1].when == int(written):
        moves[-1] = moves[-1]._replace(when=written)
    return moves


def _moves_from_git(git: Git) -> list[Move]:
    listing = git.text(*PLAIN_LOG, "-g", "-300", "--date=unix", "--format=%H %gd %gs", "HEAD", check=False)
    rows = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} ([^:\n]*):? ?(.*)", listing)[::-1]
    return [
        Move(before[0], new, float(when), action, subject, float("inf"))
        for before, (new, when, action, subject) in pairwise([("", "", "", ""), *rows])
    ]


def within_rebases(moves: Iterable[Move]) -> Iterator[Move]:
    """Yield the plain commits that were made while a rebase waited, as for a conflict to be resolved."""
    is_rebasing = False
    for move in moves:
        if move.action.endswith(("(start)", "(finish)", "(abort)")) or move.action == "checkout":
            is_rebasing = move.action.endswith("(start)")
        elif is_rebasing and move.action == "commit":
            yield move


def commits_since(git: Git, since: float) -> list[Move]:
    """Return the commits of all branches as if HEAD had moved to each, when it was written and committed."""
    refs = ("--branches", "--remotes", "--ignore-missing", "HEAD", f"--since=@{int(since)} +0000")
    listing = git.text(*PLAIN_LOG, "--no-merges", "--format=%H %at %ct %s", *refs, "--", check=False)
    rows = re.findall(r"(?m)^(\w+) (\d+) (\d+) (.*)", listing)[::-1]
    return [
        Move("", new, float(when), "commit", subject, 0) for new, *times, subject in rows for when in {*times}
    ]


class MoveDiff:
    """The difference between the commits before and after a move."""

    def __init__(self, git: Git, move: Move) -> None:
        self._git, self._ends = git, (move.old or "--root", move.new)
        fields = split_names(self._diff("-z", "--raw"))
        rows = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
        # The ids of each changed file before and after. Submodules are no files.
        self.blobs = {path: (row[2], row[3]) for row, path in rows if "160000" not in (row[0][1:], row[1])}

    def _diff(self, *options: str, paths: Iterable[str] = ()) -> bytes:
        plain = ("-r", "--no-commit-id", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")
        arguments = ("diff-tree", *plain, *options, *self._ends, "--", *map(literal, paths))
        return self._git.run(*arguments, stdin=b"", check=False, **OFFLINE)

    def changes(self, paths: Iterable[str]) -> Iterator[FileChange]:
        if wanted := [path for path in paths if path in self.blobs]:
            patches = self._diff("-p", "-U0", paths=wanted).decode(errors="replace").split("\ndiff --git ")
            ids = (re.search(r"\nindex (\w+)\.\.(\w+)", patch) for patch in patches)
            by_blobs = {found.groups(): found.string for found in ids if found}
            yield from (read_patch(path, by_blobs.get(self.blobs[path], "")) for path in wanted)


def blob_sizes(git: Git, names: list[str]) -> list[int]:
    """Return the size in bytes of each named object, or 0 if it is missing."""
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    rows = git.run("cat-file", "--batch-check=%(objectsize)", stdin=asked, check=False, **OFFLINE).split(
        b"\n"
    )
    return [int(row) if row.isdigit() else 0 for row in (rows + [b""] * len(names))[: len(names)]]
