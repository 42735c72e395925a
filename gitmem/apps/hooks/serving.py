"""Serving one call of a client's hook, in the hook's own process or in the server."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from gitmem.adapters.clients.callers import read_call
from gitmem.adapters.clients.interface import HookCall, Moment, hook_call_of
from gitmem.adapters.git.discovery import find_location
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.apps.hooks.handlers import AFTER_A_TURN, Handler
from gitmem.base import finishing, log
from gitmem.base.errors import GitmemError
from gitmem.base.fast_start import PAYLOAD_LIMIT
from gitmem.base.settings import SERVER, Settings
from gitmem.base.workspace import Location, Workspace
from gitmem.features.capture.chat_switches import adopt_for_hook


def _read_call(arguments: list[str], received: bytes) -> HookCall:
    try:
        hook_call_of(arguments[0]), arguments[1]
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
    return read_call(arguments, payload)


class Serving:
    """One call. A fault in any step waits for `serve`, which logs it in the call's repository."""

    def __init__(self, arguments: list[str], received: bytes, start: RepositoryLookup) -> None:
        self.arguments, self.notice, folder = arguments, "", "."
        self._handler: Handler | None = None
        try:
            self.call: HookCall | Exception = _read_call(arguments, received)
            # The payload's folder may follow the agent's `cd`, so it comes second.
            folder = os.environ.get(self.call.FOLDER_VARIABLE) or self.call.folder or "."
            self.call.start_folder = os.path.join(start.folder or "", folder)
        except Exception as error:
            self.call = error
        self.location: Location = find_location(start)
        if folder not in (start.folder, "."):
            self.location = find_location(Path(start.folder or "", folder))

    def adopt_switches(self, process: int) -> None:
        """Take the switches of the chat, which may differ from those of the hook `process`."""
        if isinstance(self.call, Exception):
            return
        try:
            self.notice = adopt_for_hook(self.call, process, os.environ)
        except Exception as error:
            self.call = error
        self.location = self.location.with_settings(Settings(os.environ, self.location.settings.config))

    @property
    def _writes_in(self) -> Workspace | None:
        workspace = self.location.workspace
        return workspace if workspace and workspace.enabled and workspace.settings.captures else None

    def _failed(self, error: Exception) -> None:
        if workspace := self._writes_in:
            log.report(workspace, " ".join(["hook", *self.arguments[:2]]), error)

    def serve(self, deliver: Callable[[str], bool]) -> None:
        """Pass the answer to `deliver`, which tells whether the client got it."""
        try:
            if isinstance(self.call, Exception):
                raise self.call
            handler = self._handler = Handler(self.location, self.call, self.notice)
            answer = handler.handle(self._failed)
            # What a chat never received must not count as given.
            if deliver(self.call.printed(answer)):
                handler.delivered()
            if workspace := self._writes_in:
                log.record_hook_call(workspace, self.call.client(), self.call.event)
        except Exception as error:
            self._failed(error)

    @property
    def is_after_a_turn(self) -> bool:
        return isinstance(self.call, HookCall) and self.call.moment in AFTER_A_TURN

    def finish(self, release: Callable[[], None] | None) -> None:
        """Do the work that the client need not wait for. `release` lets it go on first."""
        if not (self._handler and self._handler.left_to_do and (workspace := self._writes_in)):
            return
        lock = None
        try:
            is_awaited = self.is_after_a_turn  # by whoever reads next
            if release and is_awaited:
                lock = finishing.begin(workspace.state)
            if release and (lock is not None or not is_awaited):
                release()
            for work in self._handler.left_to_do:
                work()
        except Exception as error:
            self._failed(error)
        finally:
            if lock is not None:
                os.close(lock)

    def wake_server(self) -> None:
        """Start the server for the rest of the chat. A prompt does so too, as it may follow a long pause."""
        workspace = self._writes_in
        has_more = isinstance(self.call, HookCall) and self.call.moment in (Moment.START, Moment.PROMPT)
        if workspace and has_more and workspace.settings[SERVER]:
            from gitmem.features.server import lifecycle

            lifecycle.wake(workspace)
