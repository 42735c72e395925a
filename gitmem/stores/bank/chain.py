"""The hash chain over the last entries of progress.md, which shows that the past was not rewritten."""

import hashlib
import re
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.errors import DamagedError
from gitmem.base.text import utc_time
from gitmem.base.workspace import Worktree
from gitmem.stores.bank import catalog
from gitmem.stores.bank.textfile import TextFile

TAIL = 20
ON_BRANCH = " (branch "  # in the date line of an entry that `done` wrote on a side branch


class DatedEntry(NamedTuple):
    """The lines from one `## YYYY-MM-DD` heading to the next, without the blank lines at their end."""

    start: int  # from 0
    lines: list[str]

    @property
    def link(self) -> dict[str, str]:
        text = "".join(f"{line}\n" for line in self.lines).encode(errors="replace")
        return {"heading": self.lines[0], "sha256": hashlib.sha256(text).hexdigest()}


def without_blank_end(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def dated_entries(lines: list[str]) -> Iterator[DatedEntry]:
    starts = [place for place, line in enumerate(lines) if re.match(r"## \d{4}-\d\d-\d\d(?:[ \t]|$)", line)]
    for start, end in pairwise([*starts, len(lines)]):
        yield DatedEntry(start, without_blank_end(lines[start:end]))


def recorded_tail(worktree: Worktree) -> list[dict[str, str]] | None:
    """Return the recorded headings and hashes of the last entries, or None if there is no chain."""
    chain = (catalog.read(worktree) or {}).get(catalog.CHAIN)
    if chain is None:
        return None
    try:
        return [{"heading": link["heading"], "sha256": link["sha256"]} for link in chain["tail"]]
    except (KeyError, TypeError):
        raise DamagedError(
            f"{worktree.bank / layout.CATALOG}:1 has a malformed {catalog.CHAIN}; "
            "run `git mem index --rechain`"
        ) from None


def _awaits_chaining(link: dict[str, str], tail: list[dict[str, str]]) -> bool:
    return ON_BRANCH in link["heading"] and link not in tail


def holds(tail: list[dict[str, str]], lines: list[str]) -> bool:
    """Return whether the recorded entries stand in the file together, exactly once.

    Others may follow, and a merge may have put a side branch's entries between them.
    """
    links = [link for entry in dated_entries(lines) if not _awaits_chaining(link := entry.link, tail)]
    return not tail or sum(links[start : start + len(tail)] == tail for start in range(len(links))) == 1


def record(worktree: Worktree, lines: list[str]) -> None:
    tail = [entry.link for entry in dated_entries(lines)][-TAIL:]
    chain = {"version": 1, "tail": tail, "last_synced_at": utc_time(time.time())}
    catalog.write(worktree, (catalog.read(worktree) or {}) | {catalog.CHAIN: chain})


def _intact_tail(worktree: Worktree) -> list[dict[str, str]] | None:
    """Return the recorded tail, or None if there is none or it does not fit progress.md."""
    try:
        tail = recorded_tail(worktree)
    except DamagedError:
        return None
    return tail if tail is not None and holds(tail, TextFile(worktree, layout.PROGRESS).lines) else None


def take_in_branches(worktree: Worktree) -> bool:
    """Extend the chain over the entries that side branches brought, and return whether there were any."""
    tail, lines = _intact_tail(worktree), TextFile(worktree, layout.PROGRESS).lines
    last = list(dated_entries(lines))[-TAIL:]
    if tail is None or not any(_awaits_chaining(entry.link, tail) for entry in last):
        return False
    record(worktree, lines)
    return True


def save_progress(worktree: Worktree, progress: TextFile, extends: bool = True) -> None:
    """Write progress.md and update the chain. A chain that was already broken stays so, for `drift`.

    Without `extends`, the chain changes only if an entry in it did.
    """
    tail = _intact_tail(worktree)
    is_rewritten = tail is not None and not holds(tail, progress.lines)
    if is_rewritten:
        record(worktree, [])  # valid for both texts, should this process be killed between them
    if progress.save() and tail is not None and (extends or is_rewritten):
        record(worktree, progress.lines)
