"""Questions to the embedding model, which the server keeps loaded in `model_process.py`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.records import Meaning, Neighbour
from gitmem.base.server_socket import MODEL, Connection, server_stem
from gitmem.base.settings import SERVER
from gitmem.base.workspace import Workspace
from gitmem.features.semantic.model_choice import why_off

# LOAD asks for the clone's vectors to be loaded and kept current, and IS_LOADED only asks whether they are.
LOAD, IS_LOADED, NEAREST, CLOSENESS = "load", "is loaded", "nearest", "closeness"
_HOOK_SECONDS, _COMMAND_SECONDS = 0.15, 3.0


@contextmanager
def _asking(workspace: Workspace, seconds: float, *question: object) -> Iterator[Callable[[], Any]]:
    """Send a question, and give a function that waits for the answer. That is None if none comes."""
    if not (workspace.settings[SERVER] and (connection := Connection.to(server_stem() + MODEL))):
        yield lambda: None
        return

    def answer() -> Any:
        with suppress(OSError):
            return connection.receive(seconds)

    with connection:
        with suppress(OSError):
            connection.send((str(workspace.common_dir), str(workspace.root), *question), seconds)
        yield answer


def _ask(workspace: Workspace, *question: object) -> Any:
    with _asking(workspace, _HOOK_SECONDS, *question) as answer:
        return answer()


def is_loaded(workspace: Workspace) -> bool:
    """Tell whether the server has this clone's model and vectors, and so embeds whatever is new."""
    return bool(_ask(workspace, IS_LOADED))


def _wants_loading(workspace: Workspace) -> bool:
    return workspace.settings.captures and workspace.settings.injects


def start_loading(workspace: Workspace) -> None:
    """Have the server load the clone's model, if it has one, without waiting for that."""
    if _wants_loading(workspace) and not why_off(workspace):
        with _asking(workspace, _HOOK_SECONDS, LOAD, workspace.settings.variables):
            pass


def meaning_for_prompt(workspace: Workspace) -> Meaning | None:
    """Return the server's model. Until it has loaded, which a prompt never waits for, return None."""
    question = (LOAD, workspace.settings.variables) if _wants_loading(workspace) else (IS_LOADED,)
    if why_off(workspace) or not _ask(workspace, *question):
        return None
    return Meaning(
        lambda query: [Neighbour(*row) for row in _ask(workspace, NEAREST, query) or ()],
        lambda *arguments: _ask(workspace, CLOSENESS, *arguments) or {},
    )


@contextmanager
def neighbours(workspace: Workspace, query: str) -> Iterator[Callable[[], list[Neighbour]]]:
    """Give a function that returns the passages nearest to a command's query.

    The server searches meanwhile, or else the model loads here.
    """
    if why_off(workspace):
        yield list
        return
    with _asking(workspace, _COMMAND_SECONDS, NEAREST, query) as answer:

        @cache
        def collect() -> list[Neighbour]:
            found = answer()
            return _without_server(workspace, query) if found is None else [Neighbour(*row) for row in found]

        yield collect


def _without_server(workspace: Workspace, query: str) -> list[Neighbour]:
    from gitmem.features.semantic.embedding import loaded

    try:
        return loaded(workspace).nearest(query)
    except GitmemError as error:
        log.report(workspace, "semantic search", error)
        return []
