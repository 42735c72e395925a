"""The backlog: earlier chats that `init` left to the worker, so that the user can start at once."""

import json
from typing import NamedTuple

from gitmem.base import files, layout, log
from gitmem.base.records import Chat
from gitmem.base.workspace import Workspace
from gitmem.features.capture.chat_search import Found, FoundChat
from gitmem.features.capture.importing import import_chats, size_of
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.writer import Writer

IMPORT = "import"  # in place of a session in an EMBED job


class _Portion(NamedTuple):
    chats: int
    megabytes: int

    def of(self, chats: list[FoundChat]) -> list[FoundChat]:
        """Return as many of the first chats as fit."""
        room = self.megabytes << 20
        for place, found in enumerate(chats[: self.chats]):
            if (room := room - size_of(found)) < 0:
                return chats[:place]
        return chats[: self.chats]


_SMALL_HISTORY = _Portion(300, 32)  # it takes a few seconds, and so is imported whole
_AT_ONCE = _Portion(20, 8)
_PER_JOB = _Portion(500, 48)  # the worker's other jobs come in between


def split(found: Found, stored: set[str]) -> tuple[Found, list[FoundChat]]:
    """Return what `init` imports itself, and the backlog. Of a `stored` session, little is left to read."""
    new = [each for each in found.chats if each.chat.id not in stored]
    if _SMALL_HISTORY.of(new) == new:
        return found, []

    def order(each: FoundChat) -> tuple[bool, float]:
        stamp = files.stamp(each.chat.transcript)
        when = files.modified_at(stamp) if stamp else 0
        return (True, when) if each.is_fork else (False, -when)  # a fork waits for the chat that it copied

    new.sort(key=order)
    first = _AT_ONCE.of(new)
    return found._replace(chats=[each for each in found.chats if each.chat.id in stored] + first), new[
        len(first) :
    ]


def _write(workspace: Workspace, chats: list[FoundChat], total: int) -> None:
    if chats:
        files.write_atomic(workspace.state / layout.BACKLOG, json.dumps({"total": total, "chats": chats}))
        Queue(workspace).add(JobKind.EMBED, IMPORT)
    else:
        (workspace.state / layout.BACKLOG).unlink(missing_ok=True)


def hand_over(workspace: Workspace, chats: list[FoundChat], total: int) -> None:
    _write(workspace, chats, total)
    Queue(workspace).wake()


def progress(workspace: Workspace) -> tuple[int, int]:
    """Return how many chats have been imported, and of how many. With no backlog, both are 0."""
    state = files.read_state(workspace.state / layout.BACKLOG)
    return (state["total"] - len(state["chats"]), state["total"]) if state else (0, 0)


def import_more(writer: Writer) -> None:
    workspace = writer.workspace
    state = files.read_state(workspace.state / layout.BACKLOG) if workspace.enabled else {}
    chats = [FoundChat(Chat(*chat), *rest) for chat, *rest in state.get("chats", ())]
    if portion := _PER_JOB.of(chats) or chats[:1]:
        # A client may have cleaned up its old transcripts meanwhile.
        present = [each for each in portion if files.stamp(each.chat.transcript)]
        for problem in import_chats(writer, Found(present, 0, [], {})).problems:
            log.report(workspace, "import (`git mem import` tries again)", problem)
    _write(workspace, chats[len(portion) :], state.get("total", 0))
