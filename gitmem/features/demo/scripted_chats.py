"""The demo's chats, and the transcript lines that Claude Code would write for them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.base.text import utc_time


class ScriptedTurn(NamedTuple):
    prompt: str
    files: dict[str, str]
    reply: str
    runs_tests: bool = False  # first with the wrong command, then with the right one


class ScriptedChat(NamedTuple):
    id: str
    days_ago: int
    commit: str
    turns: list[ScriptedTurn]


_NO_TARGET = "Exit code 2\nmake: *** No rule to make target 'test'.  Stop."
_TAX = """\
def order_tax(total_cents, percent):
    return (total_cents * percent + 50) // 100
"""
_WEBHOOKS = """\
MAX_ATTEMPTS = 5


def retry_delay_seconds(attempt):
    return 2 ** (attempt + 1)
"""
_SEEN_EVENTS = """\
seen_event_ids = set()


def is_duplicate(event):
    return event["id"] in seen_event_ids
"""
_CACHE = """\
import redis

product_cache = redis.Redis(decode_responses=True)
PRODUCT_TTL_SECONDS = 600
"""

# fmt: off
CHATS = [
    ScriptedChat("7c41e9a2-5d10-4b6e-9f37-2a8c0d54e1b9", 9, "Round tax once per order", [
        ScriptedTurn("Why is the cart total a cent off for three items?", {},
                     "Tax is rounded on each line, so three lines can drift by a cent from the order's tax."),
        ScriptedTurn("Fix it", {"tax.py": _TAX},
                     "Tax is now rounded half up, once per order. Money stays in integer cents.", True),
    ]),
    ScriptedChat("d2b7f063-81ce-4a95-b04d-6e39a7c1f528", 4, "Retry the payment webhook", [
        ScriptedTurn("Add retries to the payment webhook. The sandbox key is PAY_API_KEY=demo-value-4821",
                     {"webhooks.py": _WEBHOOKS},
                     "The webhook now retries, with exponential backoff. I set MAX_ATTEMPTS to 5 because the "
                     "provider blocks a shop after six.", True),
        ScriptedTurn("A retry charged one order twice", {"events.py": _SEEN_EVENTS},
                     "The provider resends events, so the payment webhook now skips duplicate event ids."),
    ]),
    ScriptedChat("4e8a15cd-f372-49b0-8c61-b95d20e7a3f4", 1, "Cache product pages in Redis", [
        ScriptedTurn("The product page is slow. Can we cache it?", {"cache.py": _CACHE},
                     "Product pages are now cached in Redis for ten minutes."),
    ]),
]
# fmt: on


def transcript_lines(chat: ScriptedChat, turn: ScriptedTurn, repository: Path, when: float) -> Iterator[str]:
    messages: list[tuple[str, object]] = [("user", turn.prompt)]
    for name, text in turn.files.items():
        arguments = {"file_path": str(repository / name), "content": text}
        call = {"type": "tool_use", "id": name, "name": "Write", "input": arguments}
        messages.append(("assistant", [call]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": name, "content": "Written."}]))
    runs = [("make test", _NO_TARGET), ("make check", "")] if turn.runs_tests else []
    for command, error in runs:
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": command, "content": error, "is_error": bool(error)}
        messages += [("assistant", [call]), ("user", [result])]
    messages.append(("assistant", [{"type": "text", "text": turn.reply}]))
    shared = {"sessionId": chat.id, "cwd": str(repository), "gitBranch": "main", "timestamp": utc_time(when)}
    for number, (role, content) in enumerate(messages):
        message = {"role": role, "content": content}
        yield json.dumps(shared | {"type": role, "uuid": f"{when:.0f}-{number}", "message": message}) + "\n"
