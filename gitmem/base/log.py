"""The log that hooks and the worker keep for `status` and `doctor`, so that no failure goes unseen."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Workspace

LOG_LIMIT = 256 * 1024
SHOWN_FOR = 7 * 86400


class Event(NamedTuple):
    when: float
    where: str
    message: str


def report(workspace: Workspace, where: str, problem: BaseException | str) -> str:
    """Log a failure and return its message. If the log cannot be written, `doctor` says so."""
    import traceback

    from gitmem.base.faults import explain
    from gitmem.base.sanitize import sanitize

    expected = problem if isinstance(problem, str) else explain(problem)
    entry = {"when": time.time(), "where": where, "message": sanitize(str(expected or problem))[:500]}
    if not isinstance(problem, GitmemError | str):
        entry["trace"] = "".join(traceback.format_tb(problem.__traceback__))
    if expected is None:
        entry["message"] = f"{type(problem).__name__}: {entry['message']}"
    log = workspace.state / layout.LOG
    with suppress(OSError):
        if log.exists() and log.stat().st_size > LOG_LIMIT:
            log.replace(log.with_name(layout.OLD_LOG))
        files.append(log, json.dumps(entry) + "\n")
    return str(entry["message"])


def failures(workspace: Workspace) -> list[Event]:
    """Return the failures of the last week, oldest first."""
    events = []
    for line in files.read_or_empty(workspace.state / layout.LOG).splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            if entry["when"] > time.time() - SHOWN_FOR:
                events.append(Event(entry["when"], entry["where"], entry["message"]))
    return events


def record_hook_call(workspace: Workspace, client: str, event: str) -> None:
    # The file's name and time are the record, because touching a file is quicker than replacing one.
    path = workspace.state / layout.LAST_HOOK / f"{client}.{''.join(filter(str.isalnum, event))[:40]}"
    files.append(path, "")
    os.utime(path)


def last_hooks(workspace: Workspace) -> list[Event]:
    folder = workspace.state / layout.LAST_HOOK
    calls = []
    for name in files.names_in(folder):
        client, _, event = name.partition(".")
        calls.append(Event((folder / name).stat().st_mtime, client, event))
    return list({call.where: call for call in sorted(calls)}.values())
