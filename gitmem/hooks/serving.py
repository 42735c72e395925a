"""Serving one call of a client's hook, in the hook's own process or in the warm worker."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gitmem import journal
from gitmem.agents.claude import hooks as claude
from gitmem.errors import GitmemError
from gitmem.git.discovery import find_place
from gitmem.git.startup import Orientation
from gitmem.hooks import moments
from gitmem.hooks.relay import PAYLOAD_LIMIT, SHARED_VARIABLES
from gitmem.records import Nearest
from gitmem.workspace import Place, Workspace


def _decode(received: bytes) -> dict[str, Any] | GitmemError:
    if len(received) > PAYLOAD_LIMIT:
        return GitmemError(f"the hook's input is over {PAYLOAD_LIMIT >> 20} MB, and was skipped")
    try:
        payload = json.loads(received.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        return GitmemError(f"the hook's input is not JSON: {error}")
    return payload if isinstance(payload, dict) else GitmemError("the hook's input is not a JSON object")


class _Call:
    def __init__(
        self, arguments: list[str], received: bytes, variables: Mapping[str, str], start: Orientation
    ) -> None:
        self.arguments, self.payload = arguments, _decode(received)
        folder = claude.project_folder(self.payload if isinstance(self.payload, dict) else {}, variables)
        self.place: Place = find_place(start, variables)
        if folder not in (start.folder, "."):
            self.place = find_place(Path(start.folder or "", folder), variables)
        workspace = self.place.workspace
        self.logs_in = workspace if workspace and workspace.enabled and workspace.settings.captures else None

    def _failed(self, error: Exception) -> None:
        if self.logs_in:
            journal.report(self.logs_in, " ".join(["hook", *self.arguments[:2]]), error)

    def serve(self, deliver: Callable[[str], bool], nearest: Nearest | None) -> None:
        try:
            if len(self.arguments) < 2 or self.arguments[0] != "claude":
                raise GitmemError("a hook is called as `git-mem hook claude EVENT`; run `git mem init` again")
            if isinstance(self.payload, GitmemError):
                raise self.payload
            client, event = self.arguments[:2]
            moment = moments.Moment(self.place, client, claude.read_call(event, self.payload), nearest)
            answer = claude.answer(event, moment.handle(self._failed))
            # What a chat never received must not count as shown.
            if deliver(answer and f"{answer}\n"):
                moment.delivered()
            if self.logs_in:
                journal.note_hook(self.logs_in, client, event)
        except Exception as error:
            self._failed(error)


def _print(answer: str) -> bool:
    sys.stdout.write(answer)
    sys.stdout.flush()
    return True


def serve_here(arguments: list[str], received: bytes, start: Orientation) -> None:
    _Call(arguments, received, os.environ, start).serve(_print, None)


def _shared(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name.startswith(SHARED_VARIABLES)}


def serve_in_worker(
    workspace: Workspace,
    nearest: Nearest,
    request: tuple[Any, ...],
    deliver: Callable[[str], bool],
) -> None:
    """Without an answer, the hook does the work itself."""
    arguments, received, variables, folder = request
    if _shared(variables) == _shared(os.environ):
        call = _Call(arguments, received, variables, Orientation(folder))
        if call.place.workspace and call.place.workspace.common_dir == workspace.common_dir:
            call.serve(deliver, nearest)
