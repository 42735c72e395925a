"""Serving one call of a client's hook, in the hook's own process or in the warm worker."""

import json
import os
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.interface import PAYLOAD_LIMIT, HookCall, hook_call_of
from gitmem.adapters.git.discovery import find_location
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.apps.hooks.handlers import Handler
from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.records import Meaning
from gitmem.base.workspace import Location, Workspace
from gitmem.features.capture.chat_switches import adopt_for_hook


def _read_call(arguments: list[str], received: bytes) -> HookCall:
    try:
        call_type, event = hook_call_of(arguments[0]), arguments[1]
    except (IndexError, ModuleNotFoundError):
        usage = "a hook is called as `git-mem hook CLIENT EVENT`; run `git mem init` again"
        raise GitmemError(usage) from None
    if len(received) > PAYLOAD_LIMIT:
        raise GitmemError(f"the hook's input is over {PAYLOAD_LIMIT >> 20} MB, and was skipped")
    try:
        payload = json.loads(received.decode(errors="replace").removeprefix("\ufeff"))  # loads no codec
    except (ValueError, RecursionError) as error:
        raise GitmemError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise GitmemError("the hook's input is not a JSON object")
    return call_type(event, payload)


class _Serving:
    def __init__(
        self,
        arguments: list[str],
        received: bytes,
        variables: MutableMapping[str, str],
        start: RepositoryLookup,
        process: int,
    ) -> None:
        self.arguments, self.notice, folder = arguments, "", "."
        try:
            self.call: HookCall | Exception = _read_call(arguments, received)
            # The payload's folder may follow the agent's `cd`, so it comes second.
            folder = variables.get(self.call.FOLDER_VARIABLE) or self.call.folder or "."
            self.call.start_folder = os.path.join(start.folder or "", folder)
            self.notice = adopt_for_hook(self.call, process, variables)
        except Exception as error:
            self.call = error  # `serve` logs it, in the repository that is found below
        self.location: Location = find_location(start, variables)
        if folder not in (start.folder, "."):
            self.location = find_location(Path(start.folder or "", folder), variables)
        workspace = self.location.workspace
        self.logs_in = workspace if workspace and workspace.enabled and workspace.settings.captures else None

    def _failed(self, error: Exception) -> None:
        if self.logs_in:
            log.report(self.logs_in, " ".join(["hook", *self.arguments[:2]]), error)

    def serve(self, deliver: Callable[[str], bool], meaning: Meaning | None) -> None:
        try:
            if isinstance(self.call, Exception):
                raise self.call
            client, event = self.arguments[:2]
            handler = Handler(self.location, client, self.call, meaning, self.notice)
            answer = handler.handle(self._failed)
            # What a chat never received must not count as given.
            if deliver(f"{json.dumps(answer)}\n" if answer else ""):
                handler.delivered()
            if self.logs_in:
                log.record_hook_call(self.logs_in, client, event)
        except Exception as error:
            self._failed(error)


def serve_here(arguments: list[str], received: bytes, start: RepositoryLookup) -> None:
    def deliver(answer: str) -> bool:
        print(answer, end="", flush=True)
        return True

    _Serving(arguments, received, os.environ, start, os.getpid()).serve(deliver, None)


def serve_in_worker(
    workspace: Workspace, meaning: Meaning, request: tuple[Any, ...], deliver: Callable[[str], bool]
) -> None:
    """Serve a relayed call if it is for this clone. A hook that gets no answer does the work itself."""
    from gitmem.base.worker_socket import SHARED_VARIABLES

    arguments, received, variables, folder, process = request
    shared = [name for name in (*variables, *os.environ) if name.startswith(SHARED_VARIABLES)]
    if all(variables.get(name) == os.environ.get(name) for name in shared):
        serving = _Serving(arguments, received, variables, RepositoryLookup(folder), process)
        if serving.location.workspace and serving.location.workspace.common_dir == workspace.common_dir:
            serving.serve(deliver, meaning)
