"""What "# Recent Sessions" says of a session: its summary, or else an extract from its own log."""

import re
from collections import Counter
from collections.abc import Sequence

from gitmem.base.records import SUPERSEDED, Part
from gitmem.base.text import clip, count, one_line
from gitmem.stores.sessions.markdown import SessionText

EXTRACT_MARK = "(extract from the log, not a summary)"
SHOWN_TURNS = 3
SHOWN_FILES = 6


def _weight(turn: Part) -> float:
    """Score how much a turn says about its session. Edits and long exchanges score highest."""
    return 2 * bool(turn.edited) + min(len(turn.request), 120) / 120 + min(len(turn.body), 400) / 400


def _gist(reply: str) -> str:
    plain = re.sub(r"```.*?```|\*\*|#{2,} ", "", reply)
    return clip(one_line(plain), 150)


def extract(turns: Sequence[Part]) -> list[str]:
    """Return a line each for the first turn, the last, and the most telling one between them."""
    middle = sorted(turns[1:-1], key=_weight, reverse=True)[: SHOWN_TURNS - 2]
    chosen = [turn for turn in turns if turn in (turns[0], turns[-1], *middle)]
    return [
        f'- "{clip(turn.request, 110)}"' + (f" → {_gist(turn.body)}" if turn.body else "") for turn in chosen
    ]


def digest(text: SessionText, parts: Sequence[Part]) -> str:
    turns = [part for part in parts if part.request and not part.superseded]
    if text.summary and SUPERSEDED not in text.summary:
        # A resumed session's summary does not know its latest turn.
        if turns and text.fields.get("summarized", "").lower() == "false":
            return "\n".join([text.summary, "Since that summary:", *extract(turns[-1:])])
        return text.summary
    if not turns:
        return ""
    lines = [f"{count(len(turns), 'turn')} {EXTRACT_MARK}", *extract(turns)]
    if edited := Counter(path for turn in turns for path in turn.edited):
        more = f" and {len(edited) - SHOWN_FILES} more" if len(edited) > SHOWN_FILES else ""
        lines.append(f"- Edited: {', '.join(path for path, _ in edited.most_common(SHOWN_FILES))}{more}")
    return "\n".join(lines)
