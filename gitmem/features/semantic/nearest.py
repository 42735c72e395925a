"""Finding the passages nearest in meaning to a command's query."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.records import Neighbour
from gitmem.base.workspace import Workspace
from gitmem.features.semantic.model_choice import why_off

_COMMAND_WAIT = 3.0


@contextmanager
def neighbours(workspace: Workspace, query: str) -> Iterator[Callable[[], list[Neighbour]]]:
    """Give a function that returns them. The warm worker searches meanwhile, or else the model loads here."""
    if why_off(workspace):
        yield list
        return
    from gitmem.base import worker_socket

    with worker_socket.WorkerCall(workspace.state, _COMMAND_WAIT) as call:
        asked = call.ask(("nearest", query))

        @cache
        def collect() -> list[Neighbour]:
            if isinstance(found := asked and call.answer(), list):
                return [Neighbour(*row) for row in found]
            return _without_worker(workspace, query)

        yield collect


def _without_worker(workspace: Workspace, query: str) -> list[Neighbour]:
    from gitmem.features.semantic.embedding import loaded

    try:
        return loaded(workspace).nearest(query)
    except GitmemError as error:
        log.report(workspace, "semantic search", error)
        return []
