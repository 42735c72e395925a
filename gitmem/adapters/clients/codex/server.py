"""Codex's background server. It runs the chats, and an interactive `codex` is only a terminal for it."""

import os

from gitmem.adapters.clients.interface import Hosting
from gitmem.adapters.clients.processes import Process, Programs, hosted_by

_NO_TERMINALS = ("app-server", "exec", "e", "review", "exec-server", "mcp-server", "sandbox")
# With one of these, a terminal may show a chat of any folder.
_ELSEWHERE = ("-C", "--cd", "--worktree", "--remote", "agents", "resume", "fork")


def _is_shared(process: Process) -> bool:
    """An editor starts a server of its own, which has the editor's variables and talks over stdio."""
    words = process.arguments
    return "app-server" in words and any("unix://" in word or "ws://" in word for word in words)


def _home(process: Process) -> str:
    variables = process.variables
    return os.path.realpath(variables.get("CODEX_HOME") or f"{variables.get('HOME')}/.codex")


def _is_terminal(process: Process, bypass: str) -> bool:
    words = process.arguments
    if "agents" in words[:1] or any(word.partition("=")[0] == "--remote" for word in words):
        return True
    is_helper = any(word.startswith("grpc+") for word in words)  # the program that runs the model's scripts
    runs_alone = "--no-daemon" in words or bypass in process.variables
    return not (is_helper or runs_alone or _is_shared(process) or set(words[:1]) & set(_NO_TERMINALS))


def hosting(child: int, folder: str, bypass: str) -> Hosting | None:
    programs = Programs("codex")
    server = programs.above(child)
    if not (server and _is_shared(server)):
        return None
    clients = (each for each in programs.all() if _home(each) == _home(server))
    terminals = [each for each in clients if _is_terminal(each, bypass)]
    roaming = [each for each in terminals if any(word.startswith(_ELSEWHERE) for word in each.arguments)]
    return hosted_by(server, terminals, roaming, folder)
