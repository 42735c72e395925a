"""Claude Code's background service. It runs the chats of `--bg`, `/background` and the agents view."""

import os

from gitmem.adapters.clients.interface import Hosting
from gitmem.adapters.clients.processes import Process, Programs
from gitmem.base import files

_NO_TERMINALS = ("daemon", "--bg-pty-host", "--bg-spare", "bg-pty-host", "bg-spare", "-p", "--print")


def _is_terminal(process: Process, bypass: str) -> bool:
    return not (process.variables.get(bypass) or set(process.arguments) & set(_NO_TERMINALS))


def hosting(job_folder: str, folder: str, bypass: str, starting: bool) -> Hosting:
    """A background chat outlives its terminal, so only those that are open at its start may have sent it."""
    programs = Programs("claude").all() if starting else ()
    here = (each for each in programs if each.folder == os.path.realpath(folder))
    found = Hosting({each.id: each.variables for each in here if _is_terminal(each, bypass)})
    found.moved_from = str(files.read_state(f"{job_folder}/state.json").get("movedFromSessionId") or "")
    return found
