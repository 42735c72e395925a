"""`git-mem hook CLIENT EVENT`. Whatever happens it exits 0, and what went wrong goes to the log."""

import json
import os
import select
import sys
from pathlib import Path
from typing import Any

from gitmem import journal
from gitmem.agents.claude import hooks as claude
from gitmem.errors import GitmemError
from gitmem.git.discovery import find_place
from gitmem.hooks import moments

PAYLOAD_LIMIT = 16 * 1024 * 1024
_STDIN_SECONDS = 1.0


def _read_payload() -> dict[str, Any]:
    """Stops at the end of the JSON, because a client may hold stdin open."""
    received = bytearray()
    while select.select([0], [], [], _STDIN_SECONDS)[0] and (chunk := os.read(0, 1 << 20)):
        received += chunk
        if len(received) > PAYLOAD_LIMIT:
            raise GitmemError(f"the hook's input is over {PAYLOAD_LIMIT >> 20} MB, and was skipped")
        if chunk.rstrip().endswith(b"}") and not select.select([0], [], [], 0.02)[0]:
            break
    try:
        payload = json.loads(received.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise GitmemError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise GitmemError("the hook's input is not a JSON object")
    return payload


def _serve(arguments: list[str]) -> None:
    payload: dict[str, Any] = {}
    problem = None
    try:
        payload = _read_payload()
    except (GitmemError, OSError) as error:
        problem = error
    place = find_place(Path(claude.project_folder(payload)))
    workspace = place.workspace
    recorded = workspace if workspace and workspace.enabled and place.settings.captures else None

    def failed(error: Exception) -> None:
        if recorded:
            journal.report(recorded, " ".join(["hook", *arguments[:2]]), error)

    try:
        if len(arguments) < 2 or arguments[0] != "claude":
            raise GitmemError("a hook is called as `git-mem hook claude EVENT`; run `git mem init` again")
        client, event = arguments[:2]
        if problem:
            raise problem
        said = moments.handle(place, client, claude.read_call(event, payload), failed)
        if answer := claude.answer(event, said):
            sys.stdout.write(answer + "\n")
            sys.stdout.flush()
        if recorded:
            journal.note_hook(recorded, client, event)
    except Exception as error:
        failed(error)


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["git"]:
            from gitmem.hooks import commits

            commits.serve("".join(arguments[1:2]))
        elif not os.environ.get("MB_CAPTURE_SUBPROCESS"):
            _serve(arguments)
    except Exception as error:
        # There is no repository to log in.
        print(f"gitmem: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # an orderly shutdown would add milliseconds to every prompt
