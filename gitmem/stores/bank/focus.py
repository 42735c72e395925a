"""What status.md says of the work in hand: the phase, the focus and the blockers."""

import re

from gitmem.base import files, layout
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import clip, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.notes import without_comments
from gitmem.stores.bank.textfile import bank_file, with_fences

_WIDTH = 240
_NAME = r"(?:current )?(phase|focus|blocker)s?"
# A field is `**Focus:** text`, in any emphasis and perhaps in a list, or a heading with the text below it.
_FIELD = rf"(?i)(?:[-*+] +)?[*_]*{_NAME}[*_]*:[*_]*(.*)|#+ +\W*{_NAME}\b[*_ ]*(?::(.*))?"
_OTHER_FIELD = r"#|(?:[-*+] +)?\*\*[^*]+(?::\*\*|\*\*:)"
_PLACEHOLDER = (
    r"(?i)[\W_]*(?:(?:not set|none|nothing|no(?: known)? blockers|no|n/a|tbd|todo|private)"
    r"(?: (?:yet|known|currently|so far|right now|at the moment))?[\W_]*)?|<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]"
)
_LABELS = {"phase": "Phase", "focus": "Focus", "blocker": "Blockers"}


def focus_in(status: str) -> str:
    """Return a line for each field that is filled in."""
    values: dict[str, list[str]] = {}
    current: list[str] | None = None
    under_heading = False
    for raw, is_code in with_fences(status.split("\n")):
        line = raw.strip()
        if is_code:
            continue
        if field := re.fullmatch(_FIELD, line):
            current, under_heading = [field[2] or field[4] or ""], line.startswith("#")
            values.setdefault((field[1] or field[3]).lower(), current)  # a later one is history
        elif line.startswith("#") or (not under_heading and re.match(_OTHER_FIELD, line)):
            current = None
        elif current is not None and (line or under_heading or not any(current)):
            current.append(line)
        else:
            current = None
    lines = []
    for name, label in _LABELS.items():
        text = " ".join(re.sub(r"^[-*+] +", "; ", line) for line in values.get(name, ()))
        text = one_line(text).replace(" ; ", "; ").removeprefix("; ")
        if not re.fullmatch(_PLACEHOLDER, text[:_WIDTH]):
            lines.append(f"{label}: {clip(text, _WIDTH)}")
    return "\n".join(lines)


def read_focus(workspace: Workspace) -> str:
    text = files.read_text(bank_file(workspace.worktree, layout.STATUS))
    return focus_in(without_comments(sanitize(text, workspace.settings[REDACT_SECRETS])))
