"""Model calls, with a count of what they cost."""

import json
import re
from typing import Any, Literal

from gitmem.adapters.models import backends
from gitmem.base import files, layout
from gitmem.base.errors import ModelError
from gitmem.base.private import keep_private
from gitmem.base.sanitize import sanitize
from gitmem.base.workspace import Workspace

ANSWER_CHARS = 8000
_COLUMNS = ("calls", "failed", "input_tokens", "output_tokens")


def has_model(workspace: Workspace) -> bool:
    return backends.backend_name(workspace.settings) != "none"


def ask(
    workspace: Workspace, role: Literal["haiku", "sonnet"], instructions: str, text: str, form: str = ""
) -> str:
    """Return the answer, fit to store: redacted, printable and bounded.

    `form` is a pattern that any real answer holds.
    """
    try:
        if problem := backends.setup_problem(workspace):
            raise ModelError(problem)
        answer = backends.ask(workspace.settings, role, instructions, text)
        backends.check_form(workspace.settings, answer, form)
    except ModelError:
        files.append(workspace.state / layout.MODEL_USAGE, "1 1 0 0\n")
        raise
    files.append(workspace.state / layout.MODEL_USAGE, f"1 0 {answer.input_tokens} {answer.output_tokens}\n")
    return storable(answer.text)[:ANSWER_CHARS]


def storable(text: str) -> str:
    """Return the text safe to store. A stray private tag would hide what follows, or end a user's block."""
    return re.sub(r"(?i)<(/?private)>", r"‹\1›", sanitize(text, private=keep_private)).strip()


def objects_in(answer: str) -> list[dict[str, Any]]:
    """Return the first JSON array of objects in an answer."""
    for bracket in re.finditer(r"\[\s*[{\]]", answer):
        try:
            items = json.JSONDecoder().raw_decode(answer, bracket.start())[0]
        except (ValueError, RecursionError):
            continue
        return [item for item in items if isinstance(item, dict)]
    raise ModelError("the model's answer held no JSON array")


def usage(workspace: Workspace) -> dict[str, int]:
    totals = dict.fromkeys(_COLUMNS, 0)
    for line in files.read_or_empty(workspace.state / layout.MODEL_USAGE).splitlines():
        for name, cell in zip(_COLUMNS, line.split(), strict=False):
            totals[name] += int(cell) if cell.isdigit() else 0
    return totals
