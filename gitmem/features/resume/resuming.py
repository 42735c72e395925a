"""Choosing how a session goes on, in its own client or from a brief, and starting the client."""

import os
import signal
from pathlib import Path
from typing import NamedTuple, NoReturn

from gitmem.adapters.clients.events import Origin
from gitmem.adapters.clients.launching import Launcher, launcher_of
from gitmem.adapters.clients.table import CLIENTS, server_bypass
from gitmem.adapters.git.discovery import branch_of, worktrees
from gitmem.adapters.git.process import REPOSITORY_VARIABLES
from gitmem.base import skipped
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.records import Entry
from gitmem.base.workspace import Worktree
from gitmem.features.capture.recording import record_open_chat
from gitmem.features.recall import past
from gitmem.features.resume.branch_state import branch_of_chat
from gitmem.features.resume.brief import brief
from gitmem.features.worker.tasks import workspace_at
from gitmem.stores.index.recent import latest_session
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.launches import switches_in
from gitmem.stores.sessions.session import Session


class Resumption(NamedTuple):
    command: list[str]
    folder: Path
    action: str  # a sentence that says what the command does
    warnings: list[str]  # what differs from when the chat was left


def record_unread_turns(reader: Reader) -> None:
    """Record the turns that had no Stop hook. A client that was killed leaves one, and it matters most."""
    workspace = reader.workspace
    if workspace.enabled and workspace.is_writable and workspace.settings.may_write:
        for opened in OpenChats(workspace).all():
            if opened.unread:
                with skipped.if_unreadable():
                    writer = Writer(workspace_at(workspace, opened.root, opened.variables))
                    record_open_chat(writer, opened.chat.id)


def choose_session(reader: Reader, wanted: str | None) -> Entry:
    """Return the session with this id or, given none, the latest of this worktree."""
    if wanted is not None:
        return past.resolve_session(reader, wanted, team=True)
    if entry := reader.with_index(lambda index: latest_session(index, reader.workspace.worktree.name)):
        return entry
    raise GitmemError(
        "no session began in this worktree; give an id from `git mem log`, "
        "or run `git mem import` to read earlier chats"
    )


def printed_brief(reader: Reader, entry: Entry, agent: str | None) -> str:
    """Return the brief as the agent would get it."""
    session = past.session_of(reader, entry)
    text, client = brief(reader, entry, _worktree_for(reader, entry)), agent or session.ledger["agent"]
    return launcher_of(client).escaped(text) if client in CLIENTS else text


def resumption(reader: Reader, entry: Entry, agent: str | None = None) -> Resumption:
    """Return how the session goes on: in its own chat if possible, and with `agent` always from a brief."""
    session = past.session_of(reader, entry)
    launcher = _installed(agent or session.ledger["agent"], entry)
    title = CLIENTS[launcher.client]
    if not agent and entry.kind != "team" and (found := _own_chat(reader, session, launcher)):
        origin, worktree = found
        action = f"Reopening {entry.id} in {title}, in {abbreviate_home(origin.folder)}"
        warnings = _branch_warnings(reader, entry, worktree)
        return Resumption(launcher.resume_command(origin.session), Path(origin.folder), action, warnings)
    worktree = _worktree_for(reader, entry)
    action = f"Starting {title} with a brief of {entry.id}, in {abbreviate_home(worktree.root)}"
    if entry.kind == "team":
        warnings = [f"this is {entry.author}'s session, so its chat is not on this machine"]
    elif entry.home not in worktrees(reader.workspace):
        warnings = ["the chat's worktree is gone"]
    elif not agent:
        warnings = [f"{title} has no transcript of this chat, or the folder in which it began is gone"]
    else:
        warnings = []
    command = launcher.start_command(brief(reader, entry, worktree))
    return Resumption(command, worktree.root, action, warnings + _branch_warnings(reader, entry, worktree))


def hand_over(resumption: Resumption) -> NoReturn:
    """Replace this process by the client. No shell is involved."""
    variables = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    variables["PWD"] = str(resumption.folder)
    if switches_in(variables):
        variables |= server_bypass()  # a background server would not get the switches
    program, *arguments = resumption.command
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which the client would inherit
    try:
        os.chdir(resumption.folder)
        os.execve(
            program, [os.fsencode(program), *map(str.encode, arguments)], variables
        )  # UTF-8 in any locale
    except OSError as error:
        raise GitmemError(
            f"cannot run {program} in {resumption.folder}: {error.strerror}; check that it starts there"
        ) from None


def _installed(client: str, entry: Entry) -> Launcher:
    if client in CLIENTS and (launcher := launcher_of(client)).program():
        return launcher
    if client in CLIENTS:
        cause = f"{CLIENTS[client]} is not installed: there is no `{launcher_of(client).PROGRAM}` on PATH"
    else:
        cause = f"gitmem cannot start this session's client, {client!r}"
    others = [f"`--agent {other}`" for other in CLIENTS if launcher_of(other).program()]
    way_out = f"`git mem resume {entry.id} --print` prints a brief for any agent"
    raise GitmemError(
        f"{cause}; {way_out}" + (f", and {' or '.join(others)} starts one with it" if others else "")
    )


def _own_chat(reader: Reader, session: Session, launcher: Launcher) -> tuple[Origin, Worktree] | None:
    """Return the chat and its worktree, if the client has it and the folder in which it began exists."""
    innermost_first = sorted(worktrees(reader.workspace).values(), key=lambda each: -len(each.root.parts))
    roots = [worktree.root for worktree in innermost_first]
    for origin in launcher.chats_to_reopen(session.key, roots, map(Path, session.ledger["cursors"])):
        is_the_chat = session_key(origin.session) == session.key and not origin.session.startswith("-")
        if is_the_chat and os.path.isabs(origin.folder) and os.path.isdir(origin.folder):
            for worktree in innermost_first:
                if Path(origin.folder).resolve().is_relative_to(worktree.root):
                    return origin, worktree
    return None


def _with_branch(reader: Reader, branch: str) -> Worktree | None:
    candidates = worktrees(reader.workspace).values() if branch else ()
    return next((worktree for worktree in candidates if branch_of(worktree) == branch), None)


def _worktree_for(reader: Reader, entry: Entry) -> Worktree:
    """Return the session's own worktree, or else the one that has its branch, or else this one."""
    own = worktrees(reader.workspace).get(entry.home) if entry.kind != "team" else None
    return own or _with_branch(reader, branch_of_chat(entry)) or reader.workspace.worktree


def _branch_warnings(reader: Reader, entry: Entry, worktree: Worktree) -> list[str]:
    branch, current = branch_of_chat(entry), branch_of(worktree)
    if branch in ("", current):
        return []
    other = _with_branch(reader, branch)
    elsewhere = f" (checked out in {abbreviate_home(other.root)})" if other else ""
    return [f"the chat was on {branch}{elsewhere}, but this worktree stays on {current or 'a detached HEAD'}"]
