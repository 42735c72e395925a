"""Checks of what the core files say: against each other, the project and the calendar."""

import re
import time
from collections.abc import Iterable, Iterator

from gitmem.base import files, layout
from gitmem.stores.bank import plans
from gitmem.stores.bank.drift.lines import BankLine, Finding
from gitmem.stores.bank.drift.project import CORE, NothingToCheckError, Project, in_repository

STALE_DAYS = 30
_TEST_COUNT = r"\b(\d+) bats green"
_VERDICT = r"(?i)\|\W*(?:confirmed|refuted|подтвержд|опроверг)"
_OLD_TERM = r"(?i)(?:^\s*#+|^\s*\|(?:.*\|)?)[\s*]*(этап|эпик|спринт|фаза)\b"
_TERMS = {"этап": "Stage", "эпик": "Phase", "спринт": "Sprint", "фаза": "Phase"}


def matches(lines: Iterable[BankLine], pattern: str) -> list[tuple[BankLine, str]]:
    return [(line, found) for line in lines for found in re.findall(pattern, line.text)]


def staleness(project: Project) -> Iterator[Finding]:
    since = time.time() - STALE_DAYS * 86400
    names = map(in_repository, (layout.STATUS, layout.ROADMAP, layout.CHECKLIST, layout.PROGRESS))
    paths = [path for path in names if project.has_file(path) and path not in project.uncommitted]
    recent = project.engine.last_changes(project.tracked.intersection(paths), since)
    for path in paths:
        if path in project.tracked:
            fresh = path in recent
        else:  # a bank that git ignores has only its files' own times
            fresh = (project.worktree.root / path).stat().st_mtime > since
        if not fresh:
            yield Finding(path, 1, f"has not changed for over {STALE_DAYS} days; bring it up to date")


def dependency(project: Project) -> Iterator[Finding]:
    if not any(map(project.has_file, ("pyproject.toml", "package.json", "go.mod"))):
        raise NothingToCheckError("there is no pyproject.toml, package.json or go.mod")
    required = re.search(
        r"(?m)^\s*requires-python\s*=[^\n#]*?(?<![<!])[>=~\"']=?\s*(3\.\d+)", project.source("pyproject.toml")
    )
    named = matches(project.statements(layout.STATUS), r"\bPython (3\.\d+)")
    if required and named and all(version != required[1] for _, version in named):
        line, version = named[0]
        yield line.finding(
            f"says Python {version}, but pyproject.toml requires {required[1]}; correct one of them"
        )


def cross_file(project: Project) -> Iterator[Finding]:
    names = (layout.STATUS, layout.CHECKLIST, layout.PROGRESS)
    status, checklist, progress = (matches(project.statements(name), _TEST_COUNT) for name in names)
    for source, expected in status[:1]:
        # Progress runs oldest first, so only its last count is current.
        for line, number in (*checklist[:1], *progress[-1:]):
            if number != expected:
                yield line.finding(
                    f"says {number} bats green, but {source.file}:{source.number} says {expected}; "
                    "record the current count in both"
                )


def research_experiments(project: Project) -> Iterator[Finding]:
    folder = project.worktree.in_bank("experiments")
    names = "\n".join(files.names_in(folder) if folder and folder.is_dir() else [])
    for line, number in matches(project.statements("research.md"), r"^\s*\|\W*H-(\d+)\b"):
        written = re.search(rf"(?m)^EXP-0*{number.lstrip('0')}(?:[_-].*)?\.md$", names)
        if re.search(_VERDICT, line.text) and not (written or line.fenced):
            yield line.finding(f"H-{number} has a verdict but no record; write experiments/EXP-{number}.md")


def terminology(project: Project) -> Iterator[Finding]:
    for line in project.statements(*CORE, *plans.active_paths(project.worktree)):
        if term := re.search(_OLD_TERM, line.prose):
            yield line.finding(f'"{term[1]}" is an old planning term; write "{_TERMS[term[1].lower()]}"')


def uncommitted(project: Project) -> Iterator[Finding]:
    for line in project.statements(layout.STATUS, layout.CHECKLIST):
        if re.search(r"(?i)\b(?:uncommitted|не ?закомм?ич)", line.prose):
            yield line.finding(
                "calls work uncommitted, which a commit makes untrue; leave that to `git status`"
            )
