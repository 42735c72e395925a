"""Showing the bank: text search, tag search, and the context for a task."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.base import files, layout, skipped
from gitmem.base.errors import GitmemError
from gitmem.base.private import hide_private_lines, keep_private
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.workspace import Workspace
from gitmem.stores.bank import catalog, notes, plans
from gitmem.stores.bank.textfile import bank_file

SHOWN_LINES = 20
HIDDEN = "[REDACTED]"
_CORE_FILES = (layout.STATUS, layout.ROADMAP, layout.CHECKLIST, "research.md")


class Excerpt(NamedTuple):
    path: str
    lines: list[tuple[int, str]]
    more: int = 0


def shown_lines(workspace: Workspace, name: str, show_private: bool = False) -> list[str]:
    """Return a bank file's lines without secrets and private text. Lines keep their numbers."""
    text = files.read_text(bank_file(workspace.worktree, name))
    private = keep_private if show_private else lambda text: hide_private_lines(text, HIDDEN, "")
    return sanitize(text, workspace.settings[REDACT_SECRETS], private).removesuffix("\n").split("\n")


def _markdown(workspace: Workspace, folder: str = "") -> list[str]:
    path = workspace.worktree.in_bank(folder)
    return sorted(files.markdown_stamps(path, f"{folder}/" if folder else "")) if path else []


def _searched(workspace: Workspace, folder: str, archived: bool) -> list[str]:
    names = [name for name in _markdown(workspace, folder) if name != layout.RECENT]
    return [name for name in names if archived or not name.startswith(notes.ARCHIVE)]


def _matching_lines(workspace: Workspace, name: str, query: str, show_private: bool) -> list[tuple[int, str]]:
    wanted = query.casefold()
    # Redacting is the slow part, so only files that could match get it.
    with skipped.if_unreadable(), suppress(FileNotFoundError):
        if wanted in files.read_text(bank_file(workspace.worktree, name)).casefold():
            lines = enumerate(shown_lines(workspace, name, show_private), 1)
            return [(number, line) for number, line in lines if wanted in line.casefold()]
    return []


def search_text(workspace: Workspace, query: str, show_private: bool, archived: bool) -> Iterator[Excerpt]:
    for name in _searched(workspace, "", archived):
        if found := _matching_lines(workspace, name, query, show_private):
            yield Excerpt(name, found[:SHOWN_LINES], max(len(found) - SHOWN_LINES, 0))


def core_files_holding(workspace: Workspace, query: str) -> Iterator[str]:
    """Yield the top-level bank files that contain the query. Recall searches only some of them."""
    for name in files.names_in(workspace.worktree.bank):
        with suppress(GitmemError, OSError):  # `doctor` names a file that cannot be read
            if name.lower().endswith(".md") and _matching_lines(workspace, name, query, show_private=False):
                yield name


def search_tag(
    workspace: Workspace, tag: str, query: str, show_private: bool, archived: bool
) -> Iterator[Excerpt]:
    for note in notes.read_notes(workspace, _searched(workspace, layout.NOTES, archived)):
        if catalog.kebab_case(tag) in catalog.tags_of(note.fields):
            name = note.path
            lines = shown_lines(workspace, name, show_private)
            if query.casefold() in "\n".join(lines).casefold():
                yield Excerpt(name, list(enumerate(lines[:SHOWN_LINES], 1)), max(len(lines) - SHOWN_LINES, 0))


def context(workspace: Workspace, deep: bool) -> Iterator[tuple[str, list[str]]]:
    """Yield titled sections: the core files, the newest plans, the codebase pages and the latest note."""
    present = {name.lower(): name for name in files.names_in(workspace.worktree.bank)}
    core_files = (present[core] for core in _CORE_FILES if core in present)
    yield from _sections(workspace, filter(workspace.worktree.in_bank, core_files))
    if active := plans.unfinished_paths(workspace.worktree):
        yield "Active plans", [f"- {name}" for name in reversed(active[-3:])]
    pages = dict(_sections(workspace, _markdown(workspace, "codebase")))
    if deep:
        yield from pages.items()
    elif pages:
        yield "Codebase", [f"- {name}: {_first_prose(lines)}" for name, lines in pages.items()]
    yield from _sections(workspace, _searched(workspace, layout.NOTES, archived=False)[-1:])


def _sections(workspace: Workspace, names: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    for name in names:
        with skipped.if_unreadable():
            yield name, shown_lines(workspace, name)


def _first_prose(lines: list[str]) -> str:
    return next((line.strip() for line in lines if line.strip() and not line.startswith(("#", "---"))), "")
