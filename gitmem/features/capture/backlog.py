"""The backlog: earlier chats that `init` left to the worker, so that the user can start at once."""

import json
from typing import NamedTuple

from gitmem.base import files, layout, log
from gitmem.base.records import Chat
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.capture.chat_search import Found, FoundChat
from gitmem.features.capture.importing import import_chats, size_of
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.store import Store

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
_PER_JOB = _Portion(300, 48)  # the worker's other jobs come in between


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
    known = [each for each in found.chats if each.chat.id in stored]
    return found._replace(chats=known + first), new[len(first) :]


def _write(workspace: Workspace, chats: list[FoundChat], total: int) -> None:
    if chats:
        files.write_atomic(workspace.state / layout.BACKLOG, json.dumps({"total": total, "chats": chats}))
        Queue(workspace).add(JobKind.EMBED, IMPORT)
    else:
        (workspace.state / layout.BACKLOG).unlink(missing_ok=True)


def hand_over(workspace: Workspace, chats: list[FoundChat], total: int) -> None:
    _write(workspace, chats, total)
    Queue(workspace).wake()


def keep_going(workspace: Workspace) -> None:
    """Queue the job again if there is a backlog. An earlier release takes it for done."""
    if (workspace.state / layout.BACKLOG).exists():
        Queue(workspace).add(JobKind.EMBED, IMPORT)


def drop(workspace: Workspace) -> None:
    _write(workspace, [], 0)


def progress(workspace: Workspace) -> tuple[int, int]:
    """Return how many chats have been imported, and of how many. With no backlog, both are 0."""
    if not (state := files.read_state(workspace.state / layout.BACKLOG)):
        return 0, 0
    stored = Store(workspace).key_set()
    return state["total"] - sum(Chat(*chat).id not in stored for chat, *_ in state["chats"]), state["total"]


def warning(workspace: Workspace) -> list[str]:
    """Return the line for a command that may have missed something in the backlog, if there is one."""
    done, total = progress(workspace)
    left = count(total - done, "earlier chat")
    return (
        [f"this leaves out {left} yet to be imported; `git mem flush` waits for that"] if done < total else []
    )


def import_more(writer: Writer) -> None:
    workspace = writer.workspace
    state = files.read_state(workspace.state / layout.BACKLOG) if workspace.enabled else {}
    chats = [FoundChat(Chat(*chat), *rest) for chat, *rest in state.get("chats", ())]
    if portion := _PER_JOB.of(chats) or chats[:1]:
        # A client may have cleaned up its old transcripts meanwhile.
        present = [each for each in portion if files.stamp(each.chat.transcript)]
        for problem in import_chats(writer, Found(present, 0, [], {})).problems:
            log.report(workspace, "import (`git mem import` tries again)", problem)
    if (workspace.state / layout.BACKLOG).exists():  # `uninstall` may have dropped it meanwhile
        _write(workspace, chats[len(portion) :], state.get("total", 0))
