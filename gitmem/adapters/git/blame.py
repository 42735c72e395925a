"""Asking git which commit last changed a line, and reading the list of commits that blame should ignore."""

import re
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.history import unquoted_path
from gitmem.adapters.git.process import ANY_CODE

IGNORE_REVS_FILE = ".git-blame-ignore-revs"
_MOST_SPANS = 200  # past this, the whole file is blamed


class BlamedLine(NamedTuple):
    commit: str  # empty if the line is not committed
    path: str  # the file's name in that commit
    number: int  # the line's number in that commit
    text: bytes
    committed: int


def _spans(numbers: Collection[int]) -> list[str]:
    runs = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    spans = [[number for _, number in run] for _, run in runs]
    return [f"-L{span[0]},{span[-1]}" for span in spans] if len(spans) <= _MOST_SPANS else []


def blame(git: Git, path: str, numbers: Collection[int], *options: str) -> dict[int, BlamedLine]:
    """Blame these lines, or all if none is given. Without a revision among the options, read the worktree.

    Git is given no file of commits to ignore, as it fails on one that is absent or has a bad id.
    """
    plain = ("--porcelain", "--encoding=UTF-8", "--no-textconv", "--no-ignore-revs-file")
    rows = git.look_up("blame", *plain, *_spans(numbers), *options, "--", path).output()
    paths: dict[str, str] = {}
    times: dict[str, int] = {}
    blamed, commit, then, now = {}, "", 0, 0
    for row in rows.split(b"\n"):
        if row.startswith(b"\t"):
            blamed[now] = BlamedLine(commit, paths[commit], then, row[1:], times.get(commit, 0))
        elif row.startswith(b"filename "):
            paths[commit] = unquoted_path(row.removeprefix(b"filename "))
        elif dated := re.fullmatch(rb"committer-time (\d+)", row):
            times[commit] = int(dated[1])
        elif header := re.match(rb"([0-9a-f]{40,64}) (\d+) (\d+)", row):
            commit = header[1].decode() if header[1].strip(b"0") else ""
            then, now = int(header[2]), int(header[3])
    return {number: blamed[number] for number in numbers if number in blamed} if numbers else blamed


def ignored_commits(git: Git) -> tuple[str, ...]:
    """Return the ids, whole or short, in `.git-blame-ignore-revs` and the files of `blame.ignoreRevsFile`."""
    asked = git.look_up("config", "-z", "--path", "--get-all", "blame.ignoreRevsFile")
    names = asked.output(accept=ANY_CODE).decode(errors="surrogateescape").split("\0")
    ids: list[str] = []
    for file in {git.worktree.root / name for name in (IGNORE_REVS_FILE, *names)}:
        try:
            text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        except OSError:
            continue
        ids += re.findall(r"(?m)^[ \t]*([0-9a-f]{7,64})[ \t]*(?:#|$)", text.lower())
    return tuple(ids)
