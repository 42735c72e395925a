"""The check of `[SUPERSEDED: date -> path]` markers."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from gitmem.base import files, layout
from gitmem.base.records import BULLET, SUPERSEDED, TURN_LABELS
from gitmem.stores.bank.drift.lines import BankLine, Finding, public_lines
from gitmem.stores.bank.drift.project import Project, in_repository

_MARKER = r"\[SUPERSEDED(?::|\s+(?=\d))[^\]]*\]?"
_SHAPE = r"\[SUPERSEDED: +(\d{4}-\d\d-\d\d) +-> +([^\s#][^#]*?) *(?:#.*)?\]"
# Captured text, where a marker is only quoted: a turn's bullet up to its diffstat, and its nested details.
_CAPTURED = rf"^{BULLET}(?:.* · \+\d+/-\d+|.*)|^\s+- (?:{'|'.join(TURN_LABELS)}): .*"


def _written_by_hand(lines: Iterable[BankLine]) -> Iterator[BankLine]:
    in_summary = False
    for line in lines:
        if line.text.startswith("## "):
            in_summary = line.text.strip() == "## Summary"
        text = re.sub(_CAPTURED, "", line.text)
        # A summary may retell a chat about the marker; one that is meant has a date.
        yield line._replace(text=re.sub(r"\[SUPERSEDED:(?!\s*\d)", "", text) if in_summary else text)


def _lines(project: Project) -> Iterator[BankLine]:
    for name in (layout.LESSONS, layout.PROGRESS, *project.notes):
        yield from project.lines(name)
    for name in sorted(files.markdown_stamps(project.worktree.bank / layout.COPIES, f"{layout.COPIES}/")):
        if name != layout.RECENT:
            path = in_repository(name)
            if SUPERSEDED in (text := project.source(path)):
                yield from _written_by_hand(public_lines(path, text))


def _fault(project: Project, line: BankLine, marker: str) -> str:
    shape = re.fullmatch(_SHAPE, marker)
    if not shape:
        return "the marker is malformed; write [SUPERSEDED: YYYY-MM-DD -> path#anchor]"
    day, target = shape.groups()
    try:
        date.fromisoformat(day)
    except ValueError:
        return f"{day} is not a real date; correct the marker"
    places = [target] if target.startswith("/") else [in_repository(target), target]
    if "[PRIVATE" in target or any(map(project.has_file, places)):
        return ""
    way_out = "point the marker at what replaced this"
    return f"{line.quote(target)} is no file in the bank or the project; {way_out}"


def supersedes(project: Project) -> Iterator[Finding]:
    for line in _lines(project):
        if SUPERSEDED in line.text:
            for marker in re.findall(_MARKER, line.prose):
                if fault := _fault(project, line, marker):
                    yield line.finding(fault)
