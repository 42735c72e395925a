"""The copies of a fact in the clients' instruction files. Those are the user's, so gitmem only names them."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.instruction_files import instructions_of, read
from gitmem.adapters.clients.table import CLIENTS
from gitmem.adapters.git.command import Git, split_names
from gitmem.base.paths import abbreviate_home
from gitmem.base.workspace import Location
from gitmem.features.remember import comparing
from gitmem.stores.curated.restating import Document, sentences_of

_NAMES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md")


def _paths(location: Location) -> list[Path]:
    paths = [location.folder / name for name in _NAMES]
    if location.workspace:
        tracked = Git(location.workspace.worktree).run("ls-files", "-z", *(f":(glob)**/{n}" for n in _NAMES))
        paths += [location.folder / name for name in split_names(tracked)]
    for folder in dict.fromkeys(path.parent for path in paths):
        for client in CLIENTS:
            instructions = instructions_of(client, folder)
            with suppress(OSError, ValueError):
                paths += [*(file.path for file in instructions.at_start()), *instructions.on_demand()]
    return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths))


def _lines_with(text: str, fact: str) -> list[int]:
    """Return the lines that say the fact or nearly so. The user judges, so this is laxer than injection."""
    document, subject = Document(text), comparing.subject(fact)
    found = {document.line_of(fact)} - {0}
    for block in document.blocks:
        if fact.casefold().rstrip(".!") in block.text.casefold() or (
            subject & comparing.subject(block.text)
            and any(comparing.covers(each, fact) for each in sentences_of(block.text))
        ):
            found.add(block.line)
    return sorted(found)


def _places(location: Location, lines_in: Callable[[str], list[int]]) -> Iterator[str]:
    for path in _paths(location):
        inside = path.is_relative_to(location.folder)
        name = path.relative_to(location.folder) if inside else abbreviate_home(path)
        yield from (f"{name}:{line}" for line in lines_in(read(path).text))


def copies_of(location: Location, fact: str) -> Iterator[str]:
    """Yield each copy as `path:line`."""
    return _places(location, lambda text: _lines_with(text, fact))


def mentions_of(location: Location, query: str) -> list[str]:
    """Return `path:line` for each item or paragraph that has all of a query's words."""
    wanted = comparing.subject(query)

    def lines_in(text: str) -> list[int]:
        return [block.line for block in Document(text).blocks if wanted <= comparing.subject(block.text)]

    return list(_places(location, lines_in)) if wanted else []
