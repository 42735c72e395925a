"""Whether search by meaning is on in a clone. Hooks read this, so it loads no model."""

import json
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.paths import WEIGHTS
from gitmem.base.settings import SEMANTIC, SEMANTIC_MODEL
from gitmem.base.workspace import Workspace


class Choice(NamedTuple):
    """The model that `reindex` chose. This record outlives the vectors, which are a cache."""

    model: str
    folder: str
    weights: str  # the stamp of the model's file
    error: str = ""  # why it did not load; nobody tries again until `reindex`
    version: int = 1


def choice(workspace: Workspace) -> Choice | None:
    try:
        return Choice(**files.read_state(workspace.state / layout.MODEL_CHOICE))
    except TypeError:
        return None


def choose(workspace: Workspace, chosen: Choice) -> None:
    files.write_atomic(workspace.state / layout.MODEL_CHOICE, json.dumps(chosen._asdict()))


def weights_in(folder: str) -> str:
    """Empty if the folder has none."""
    found = (path for name in WEIGHTS if (path := Path(folder, name)).is_file())
    return next((f"{path.stat().st_size}:{path.stat().st_mtime_ns}" for path in found), "")


def why_off(workspace: Workspace) -> str:
    """Return why search by meaning is off, or an empty text if it is on."""
    if not workspace.settings[SEMANTIC]:
        return "MB_SEMANTIC is off"
    if not (chosen := choice(workspace)):
        return "`git mem reindex` adds search by meaning, with a download of 90 MB"
    if workspace.settings[SEMANTIC_MODEL] not in ("", chosen.model):
        return f"the vectors are {chosen.model}'s, not MB_SEMANTIC_MODEL's; run `git mem reindex`"
    if weights_in(chosen.folder) != chosen.weights:
        return f"the model in {chosen.folder} is gone or has changed; run `git mem reindex`"
    return chosen.error
