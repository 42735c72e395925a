"""`git-mem --server` starts here: the process that hooks pass their calls to, as it has gitmem loaded."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from gitmem.adapters.git.discovery import find_location, find_workspace
from gitmem.adapters.git.remembered import RememberedProcess
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.apps.hooks import entry
from gitmem.apps.hooks.serving import Serving
from gitmem.base import log, skipped
from gitmem.base.server_socket import ON_TERMINAL, server_stem
from gitmem.base.settings import SERVER
from gitmem.features.semantic import model_calls, model_process
from gitmem.features.server import lifecycle
from gitmem.features.server.dispatcher import Dispatcher
from gitmem.features.server.responder import Caller

# Hooks import these only when they need them. Loaded here, they are shared by all responders.
_PRELOADED = (
    "adapters.clients.claude.finished_calls", "apps.hooks.staleness", "features.capture.recording",
    "features.inject.answers", "features.inject.facts_context", "features.inject.past_context",
    "features.inject.relevance", "features.inject.start_context", "features.provenance.fates",
    "features.recall.rows", "features.tool_notes.file_clues", "features.tool_notes.notes",
    "apps.cli.recall", "features.capture.shell_work", "stores.index.actions.tables",
    "stores.sessions.documents",
)  # fmt: skip


# Runs a command with its arguments, for a terminal or not. It returns the output and the exit code.
RunCommand = Callable[[list[str], bool], tuple[str, int]]


def _serve_hook(arguments: list[str], payload: bytes, caller: Caller) -> None:
    if folder := entry.folder_to_serve(arguments, payload):
        serving = Serving(arguments, payload, RepositoryLookup(folder))
        if not serving.location.settings[SERVER]:
            return
        serving.adopt_switches(caller.process)
        # The switches are found through the hook's process. Without it, they might be missed.
        if not caller.has_left():
            serving.serve(caller.deliver)
            serving.finish(caller.release)
    caller.release()


def _serve(run_command: RunCommand, arguments: list[str], payload: bytes, caller: Caller) -> None:
    if arguments[0] == "hook":
        _serve_hook(arguments[1:], payload, caller)
    elif find_location().settings[SERVER]:
        skipped.take()  # what earlier calls could not read is not this command's to report
        caller.release(*run_command(arguments, payload == ON_TERMINAL))


def main(root: str, run_command: RunCommand) -> None:
    """Serve until there is a reason to leave. `root` is the worktree of the chat that started the server."""
    lifecycle.take_over_lock()
    os.chdir("/")
    workspace, stem = find_workspace(Path(root)), server_stem()
    try:
        for name in _PRELOADED:
            import_module(f"gitmem.{name}")
        RememberedProcess.remembers = True
        dispatcher = Dispatcher(stem, partial(_serve, run_command), model_process.main)
        model_calls.start_loading(workspace)
        dispatcher.run()
    except Exception as error:
        log.report(workspace, "server (`git mem config set server off` does without it)", error)
    finally:
        lifecycle.remove_sockets(stem)
        os._exit(0)
