"""Checks that frontmatter, index.json, the progress chain and `[SUPERSEDED: ...]` markers are whole."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import takewhile

from gitmem.base import files, layout
from gitmem.base.records import BULLET, SUPERSEDED, TURN_LABELS
from gitmem.stores.bank import catalog, chain, plans
from gitmem.stores.bank.drift.lines import BankLine, Finding, public_lines
from gitmem.stores.bank.drift.project import NothingToCheckError, Project, in_repository

_REINDEX = "run `git mem index`"
_MARKER = r"\[SUPERSEDED(?::|\s+(?=\d))[^\]]*\]?"
_SHAPE = r"\[SUPERSEDED: +(\d{4}-\d\d-\d\d) +-> +([^\s#][^#]*?) *(?:#.*)?\]"
# Captured text, where a marker is only quoted: a turn's bullet up to its diffstat, and its nested details.
_CAPTURED = rf"^{BULLET}(?:.* · \+\d+/-\d+|.*)|^\s+- (?:{'|'.join(TURN_LABELS)}): .*|^ {{4}}.*"


def frontmatter(project: Project) -> Iterator[Finding]:
    for name in (*project.notes, *plans.active_paths(project.worktree)):
        lines = project.lines(name)
        first = next((line for line in lines if line.text.strip()), None)
        if first and first.text.strip() == "---":
            rest = [line.text.strip() for line in lines[first.number :]]
            header = list(takewhile(lambda text: text != "---", rest))
            # A `---` below the title is a rule in the body.
            if header == rest or re.search(r"\n\n#+ .*\n(?![\w-]+:(?!.*\n\n))", "\n".join([*header, ""])):
                yield first.finding("the frontmatter never closes; add a `---` line after its last field")


def index_sync(project: Project) -> Iterator[Finding]:
    stored = catalog.read(project.worktree)
    if stored is None:
        raise NothingToCheckError(f"there is no {layout.CATALOG}")
    current = catalog.contents(project.workspace)
    entries = stored.get("notes")
    entries = entries if isinstance(entries, list) else []
    listed = {str(entry.get("path")): entry for entry in entries if isinstance(entry, dict)}
    for note in current["notes"]:
        entry = listed.pop(note["path"], None)
        if entry is None or entry | note != entry:
            fault = "is missing from" if entry is None else "differs from its entry in"
            yield Finding(in_repository(note["path"]), 1, f"the note {fault} {layout.CATALOG}; {_REINDEX}")
    for path in listed:
        lines = project.lines(layout.CATALOG)
        line = next((line for line in lines if f'"{path}"' in line.text), lines[0])
        yield line.finding(f"lists {line.quote(path)}, which is gone; {_REINDEX}")
    lessons = stored.get("lessons", [])
    if lessons != current["lessons"]:
        known = lessons if isinstance(lessons, list) else []
        new = [item["id"] for item in current["lessons"] if item not in known]
        lines = project.lines(layout.LESSONS)
        line = next((line for line in lines if new and re.match(rf"#+ +{new[0]}:", line.text)), lines[0])
        yield line.finding(f"the lessons differ from those in {layout.CATALOG}; {_REINDEX}")


def progress_chain(project: Project) -> Iterator[Finding]:
    tail = chain.recorded_tail(project.worktree)
    if tail is None:
        raise NothingToCheckError("no chain is recorded; `git mem index --rechain` starts one")
    lines = project.text(layout.PROGRESS).split("\n")
    if not chain.holds(tail, lines):
        line = _first_break(tail, list(chain.dated_entries(lines))) + 1
        fault = "recorded entries were changed, removed, moved or repeated from here on"
        way_out = "undo that, or run `git mem index --rechain` if it was meant"
        yield Finding(in_repository(layout.PROGRESS), line, f"{fault}; {way_out}")


def _first_break(tail: list[dict[str, str]], entries: list[chain.DatedEntry]) -> int:
    """Return the line, counted from 0, where the entries first differ from the recorded ones."""
    links = [entry.link for entry in entries]

    def fit(start: int) -> tuple[bool, int]:
        pairs = zip(links[start:], tail, strict=False)
        same = sum((ours == theirs) + (ours["heading"] == theirs["heading"]) for ours, theirs in pairs)
        return links[start : start + 1] == tail[:1], same

    if not entries:
        return 0
    start = max(range(len(links)), key=fit)
    run = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(links[start:], tail, strict=False))))
    return entries[min(start + run, len(entries) - 1)].start


def _written_by_hand(lines: Iterable[BankLine]) -> Iterator[BankLine]:
    in_summary = False
    for line in lines:
        if line.text.startswith("## "):
            in_summary = line.text.strip() == "## Summary"
        text = re.sub(_CAPTURED, "", line.text)
        # A summary may retell a chat about the marker; one that is meant has a date.
        yield line._replace(text=re.sub(r"\[SUPERSEDED:(?!\s*\d)", "", text) if in_summary else text)


def _marked_lines(project: Project) -> Iterator[BankLine]:
    for name in (layout.LESSONS, layout.PROGRESS, *project.notes):
        yield from project.lines(name)
    for name in sorted(files.markdown_stamps(project.worktree.bank / layout.COPIES, f"{layout.COPIES}/")):
        if name != layout.RECENT:
            path = in_repository(name)
            if SUPERSEDED in (text := project.source(path)):
                yield from _written_by_hand(public_lines(path, text))


def _marker_fault(project: Project, line: BankLine, marker: str) -> str:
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
    for line in _marked_lines(project):
        if SUPERSEDED in line.text:
            for marker in re.findall(_MARKER, line.prose):
                if fault := _marker_fault(project, line, marker):
                    yield line.finding(fault)
