"""The lines that a client's own diff of one file adds and removes."""

from itertools import dropwhile

from gitmem.base.records import FileChange


def change_in(path: str, unified_diff: str) -> FileChange:
    lines = list(dropwhile(lambda line: not line.startswith("@@"), unified_diff.split("\n")))
    added, removed = (tuple(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
    return FileChange(path, added, removed)
