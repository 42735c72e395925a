"""Serving one call of a client's hook, in the hook's own process or in the warm worker."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.adapters.git.discovery import find_location
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.apps.hooks import handlers
from gitmem.apps.hooks.relay import PAYLOAD_LIMIT, SHARED_VARIABLES, client_hooks
from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.records import Nearest
from gitmem.base.workspace import Location, Workspace

if TYPE_CHECKING:
    from gitmem.adapters.clients.interface import Hooks


def _decode(received: bytes) -> dict[str, str] | GitmemError:
    """The payload's text fields."""
    if len(received) > PAYLOAD_LIMIT:
        return GitmemError(f"the hook's input is over {PAYLOAD_LIMIT >> 20} MB, and was skipped")
    try:
        payload = json.loads(received.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        return GitmemError(f"the hook's input is not JSON: {error}")
    if not isinstance(payload, dict):
        return GitmemError("the hook's input is not a JSON object")
    return {key: value.replace("\0", "") for key, value in payload.items() if isinstance(value, str)}


def _read_call(hooks: "Hooks", event: str, fields: dict[str, str]) -> handlers.HookCall:
    moment = hooks.MOMENTS.get(event, "")
    prompt_id, prompt, reply = hooks.read_turn(fields)
    return handlers.HookCall(
        moment="stop" if moment == "failure" else moment,
        session=fields.get("session_id", ""),
        transcript=os.path.expanduser(fields.get("transcript_path", "")),
        prompt_id=prompt_id,
        prompt=prompt,
        reply=reply if moment == "stop" else "",
        compacted=fields.get("source") == "compact",
        shows_notice=moment != "failure",
        tool=fields.get("tool_name", ""),
        planning=fields.get("permission_mode") == "plan",
        still_in_context=hooks.still_in_context,
    )


def _spell(hooks: "Hooks", event: str, said: handlers.Answer) -> str:
    """Empty if there is nothing to say."""
    fields = hooks.refusal(said.denial) if said.denial else {}
    if said.notice:
        fields["systemMessage"] = said.notice
    if said.context:
        fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": said.context}
    return json.dumps(fields) if fields else ""


class _Call:
    def __init__(
        self, arguments: list[str], received: bytes, variables: Mapping[str, str], start: RepositoryLookup
    ) -> None:
        self.arguments, self.payload, self.hooks = arguments, _decode(received), client_hooks(arguments)
        # The payload's `cwd` may follow the agent's `cd`, so it comes second.
        folder = variables.get(self.hooks.FOLDER_VARIABLE, "") if self.hooks else ""
        folder = folder or (self.payload.get("cwd") if isinstance(self.payload, dict) else "") or "."
        self.place: Location = find_location(start, variables)
        if folder not in (start.folder, "."):
            self.place = find_location(Path(start.folder or "", folder), variables)
        workspace = self.place.workspace
        self.logs_in = workspace if workspace and workspace.enabled and workspace.settings.captures else None

    def _failed(self, error: Exception) -> None:
        if self.logs_in:
            log.report(self.logs_in, " ".join(["hook", *self.arguments[:2]]), error)

    def serve(self, deliver: Callable[[str], bool], nearest: Nearest | None) -> None:
        try:
            if not self.hooks:
                raise GitmemError("a hook is called as `git-mem hook CLIENT EVENT`; run `git mem init` again")
            if isinstance(self.payload, GitmemError):
                raise self.payload
            client, event = self.arguments[:2]
            moment = handlers.Moment(self.place, client, _read_call(self.hooks, event, self.payload), nearest)
            answer = _spell(self.hooks, event, moment.handle(self._failed))
            # What a chat never received must not count as shown.
            if deliver(answer and f"{answer}\n"):
                moment.delivered()
            if self.logs_in:
                log.record_hook_call(self.logs_in, client, event)
        except Exception as error:
            self._failed(error)


def _print(answer: str) -> bool:
    sys.stdout.write(answer)
    sys.stdout.flush()
    return True


def serve_here(arguments: list[str], received: bytes, start: RepositoryLookup) -> None:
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
        call = _Call(arguments, received, variables, RepositoryLookup(folder))
        if call.place.workspace and call.place.workspace.common_dir == workspace.common_dir:
            call.serve(deliver, nearest)
