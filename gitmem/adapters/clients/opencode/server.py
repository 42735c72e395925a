"""OpenCode 2's background service. It runs the chats, and `opencode` is only a terminal for it."""

from gitmem.adapters.clients.interface import Hosting
from gitmem.adapters.clients.processes import Process, Programs, hosted_by


def _is_terminal(process: Process, server: Process) -> bool:
    has_same_home = process.variables.get("HOME") == server.variables.get("HOME")
    return has_same_home and "serve" not in process.arguments[:1] and "--standalone" not in process.arguments


def hosting(child: int, folder: str) -> Hosting | None:
    programs = Programs("opencode")
    server = programs.above(child)
    if not (server and server.arguments[:1] == ["serve"] and "--stdio" not in server.arguments):
        return None
    terminals = [each for each in programs.all() if _is_terminal(each, server)]
    # Any argument but `run` may name another folder, or a chat that began in one.
    roaming = [each for each in terminals if each.arguments and each.arguments[0] != "run"]
    return hosted_by(server, terminals, roaming, folder)
