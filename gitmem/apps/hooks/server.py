"""`git-mem --server` starts here: the process that hooks pass their calls to, as it has gitmem loaded."""

import os
from importlib import import_module
from pathlib import Path

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.apps.hooks import entry
from gitmem.apps.hooks.serving import Serving
from gitmem.base import log
from gitmem.base.server_socket import server_stem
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
)  # fmt: skip


def _serve(arguments: list[str], payload: bytes, caller: Caller) -> bool:
    if not (folder := entry.folder_to_serve(arguments, payload)):
        return True
    serving = Serving(arguments, payload, RepositoryLookup(folder))
    if not serving.location.settings[SERVER]:
        return False
    serving.adopt_switches(caller.process)
    # The switches are found through the hook's process. Without it, the chat may be off the record unseen.
    if not caller.has_left():
        serving.serve(caller.deliver)
    return True


def main(root: str) -> None:
    """Serve until there is a reason to leave. `root` is the worktree of the chat that started the server."""
    lifecycle.take_over_lock()
    os.chdir("/")
    workspace, stem = find_workspace(Path(root)), server_stem()
    try:
        for name in _PRELOADED:
            import_module(f"gitmem.{name}")
        dispatcher = Dispatcher(stem, _serve, model_process.main)
        model_calls.start_loading(workspace)
        dispatcher.run()
    except Exception as error:
        log.report(workspace, "server (`git mem config set server off` does without it)", error)
    finally:
        lifecycle.remove_sockets(stem)
        os._exit(0)
