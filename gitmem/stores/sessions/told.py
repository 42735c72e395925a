"""The record of what gitmem added to each chat. It holds sizes and ids, so `forget` has no text to reach."""

import json
import re
import time
from contextlib import suppress
from typing import NamedTuple

from gitmem.adapters.clients.interface import Moment
from gitmem.base import files, layout
from gitmem.base.workspace import Workspace

WEEK = 7 * 86400
# An id that opens a row, with the label of a tool note before it; or one that ends a Recent Sessions heading.
_CITED = r"(?m)^(?:> ([A-Z][a-z ]+: )?|## .* — )([\w-]{1,8}\.[g-z]{5,7}(?::\w+)?)(?![\w.])"


class Telling(NamedTuple):
    when: float
    moment: str
    to_subagent: bool
    characters: int
    cited: list[str]  # ids, each after its note's label if it has one


def note_told(workspace: Workspace, chat: str, moment: str, to_subagent: bool, context: str) -> None:
    cited = list(dict.fromkeys(map("".join, re.findall(_CITED, context))))
    telling = Telling(round(time.time()), moment, to_subagent, len(context), cited)
    files.append(workspace.state / layout.TOLD / chat, json.dumps(telling._asdict()) + "\n")


def told_to(workspace: Workspace, chat: str) -> list[Telling]:
    found = []
    for line in files.read_or_empty(workspace.state / layout.TOLD / chat).splitlines():
        with suppress(ValueError, TypeError):  # a full disk can cut a line short
            found.append(Telling(**json.loads(line)))
    return found


def last_week(workspace: Workspace) -> dict[str, int]:
    """Return how many chats were told something in the last seven days, and how much."""
    folder, since = workspace.state / layout.TOLD, time.time() - WEEK
    recent = (
        chat
        for chat in files.names_in(folder)
        if files.modified_at(files.stamp(folder / chat) or "0:0") > since
    )
    chats = [[each for each in told_to(workspace, chat) if each.when > since] for chat in recent]
    sizes = [sum(each.characters for each in chat) for chat in chats if chat]
    return {
        "chats": len(sizes),
        "characters": sum(sizes),
        "median_characters": sorted(sizes or [0])[len(sizes) // 2],
        "tool_notes": sum(each.moment == Moment.AFTER_TOOL for chat in chats for each in chat),
    }
