"""How each chat was launched, for hooks that cannot tell from their own environment.

A *switch* is a variable that keeps a chat off the record or keeps memory from it. A client's background
server gives a hook its own variables, which are those of whichever terminal happened to start the server.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout, settings
from gitmem.base.paths import data_home
from gitmem.stores.sessions.ids import session_key

SWITCHES = (
    settings.NO_MEMORY,
    settings.EPHEMERAL,
    settings.SESSION_CAPTURE,
    settings.MEMORY_USE,
    settings.MEMORY_GENERATE,
)


def switches_in(*environments: Mapping[str, str]) -> dict[str, str]:
    """Return the switches that any of the environments has thrown."""
    thrown: dict[str, str] = {}
    for environment in environments:
        if any(each.variable in environment for each in SWITCHES):
            values = settings.Settings(environment, {})
            thrown |= {s.variable: settings.spell(values[s]) for s in SWITCHES if values[s] != s.default}
    return thrown


class Launch(NamedTuple):
    switches: dict[str, str]
    terminals: list[int]  # the processes, one of which shows the chat; none if that is not known

    @property
    def was_left(self) -> bool:
        """Whether the user has quit the chat, though its server may not have said so yet."""
        return bool(self.terminals) and not any(map(_is_running, self.terminals))

    @property
    def outlives_its_terminal(self) -> bool:
        """Whether the switches must stay: the server may go on with a chat after it is quit."""
        return bool(self.switches) and self.was_left


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)  # sends nothing
    except OSError:
        return False
    return True


def _path(session: str) -> Path:
    return data_home() / layout.LAUNCHES / session_key(session)


def load(session: str) -> Launch | None:
    state = files.read_state(_path(session)) if session else {}
    return Launch(state["switches"], state["terminals"]) if state.keys() >= {*Launch._fields} else None


def save(session: str, launch: Launch | None) -> None:
    if launch:
        files.write_atomic(_path(session), json.dumps(launch._asdict()))
    else:
        _path(session).unlink(missing_ok=True)
