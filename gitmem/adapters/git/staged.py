"""What the commit that is being made does to the bank."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.adapters.git.command import Git, split_names
from gitmem.base.layout import BANK
from gitmem.base.private import private_spans
from gitmem.base.workspace import Worktree


class StagedFile(NamedTuple):
    path: str
    old_blob: str  # empty for a new file
    new_blob: str


def staged_in_bank(worktree: Worktree, index: str | None) -> list[StagedFile]:
    diff = ("diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-color", "-M", f"-O{os.devnull}")
    fields = iter(split_names(Git(worktree).look_up(*diff, "--", f"{BANK}/", index=index).output()))
    staged = []
    for header in fields:
        _, _, old, new, status = header.split()
        if status.startswith("R"):
            next(fields)
        staged.append(StagedFile(next(fields), old if old.strip("0") else "", new))
    return staged


def _private_blocks(worktree: Worktree, blob: str) -> Iterator[list[tuple[int, str]]]:
    """Yield the numbered lines of each <private> block."""
    text = os.fsdecode(Git(worktree).look_up("cat-file", "blob", blob).output()) if blob else ""
    for start, end in private_spans(text):
        lines = enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1)
        yield [(number, line.strip()) for number, line in lines if line.strip()]


def private_lines_in_commit(
    worktree: Worktree, staged: list[StagedFile], index: str | None
) -> Iterator[tuple[str, int]]:
    """Yield the file and the first new line of each <private> block that the commit adds to."""
    if not staged:
        return
    grep = ("grep", "--cached", "--no-color", "-IilzF", "<private>", "--", f"{BANK}/")
    tagged = set(split_names(Git(worktree).look_up(*grep, index=index).output(accept=(0, 1))))
    for file in (file for file in staged if file.path in tagged):
        known = Counter(line for block in _private_blocks(worktree, file.old_blob) for _, line in block)
        for block in _private_blocks(worktree, file.new_blob):
            added = []
            for number, line in block:
                known[line] -= 1
                if known[line] < 0:
                    added.append(number)
            if added:
                yield file.path, added[0]
