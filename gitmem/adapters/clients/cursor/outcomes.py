"""How a chat's commands ended. Cursor tells that only to a hook, which writes it down for the reader.

A line has a command's checksum, its start and end, and its outcome. It has no text of the chat.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.text import checksum


class Outcome(NamedTuple):
    start: float
    end: float
    outcome: str


def _path(session: str) -> Path:
    return data_home() / layout.OUTCOMES / checksum(session)


def keep(session: str, command: str, seconds: float, outcome: str) -> None:
    now = time.time()
    files.append(_path(session), f"{checksum(command.strip())} {now - seconds:.3f} {now:.3f} {outcome}\n")


def of_calls(session: str, commands: list[str]) -> list[Outcome | None]:
    """Return the outcome of each of a chat's commands.

    They are paired from the last one back, because the hooks may have been installed in mid-chat.
    """
    kept: dict[str, list[Outcome]] = {}
    for line in files.read_or_empty(_path(session)).splitlines():
        with suppress(ValueError):
            name, start, end, outcome = line.split(" ", 3)
            kept.setdefault(name, []).append(Outcome(float(start), float(end), outcome))
    runs = (kept.get(checksum(command.strip())) for command in reversed(commands))
    return [each.pop() if each else None for each in runs][::-1]
