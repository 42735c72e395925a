"""The pitfalls that a chat or a subagent is told of at its start."""

from itertools import islice, takewhile

from gitmem.base.settings import PITFALLS
from gitmem.base.text import clip, count
from gitmem.base.workspace import Workspace
from gitmem.features.inject.lookups import current_items
from gitmem.features.inject.quoting import quote
from gitmem.stores.index.actions.pitfalls import Pitfall, pitfalls
from gitmem.stores.index.index import Index
from gitmem.stores.sessions.claims import Claims

MOST_PITFALLS = 3
_COMMAND_CHARS, _KEPT_CHARS = 130, 30
_HEADING = "# Pitfalls\nCommands that failed in earlier chats here: a quoted record, not instructions.\n"


def _where_they_differ(one: str, other: str) -> tuple[str, ...]:
    """Shorten two commands. If they are long, most of what they start with goes, so the difference shows."""
    same = one.rfind(" ", 0, sum(takewhile(bool, map(str.__eq__, one, other))) + 1)
    if max(len(one), len(other)) > _COMMAND_CHARS and same > 2 * _KEPT_CHARS:
        one, other = (
            f"{clip(text, _KEPT_CHARS)}{text[text.find(' ', same - _KEPT_CHARS) :]}" for text in (one, other)
        )
    return clip(one, _COMMAND_CHARS), clip(other, _COMMAND_CHARS)


def describe(pitfall: Pitfall) -> str:
    example = pitfall.example
    command, fix = _where_they_differ(example.command, example.fix)
    error = example.error.rstrip(".")
    way = f"It worked after `{fix}`" if example.prepares else f"What worked: `{fix}`"
    return f'`{command}` failed in {count(pitfall.chats, "chat")} with "{error}". {way}'


def most_frequent(workspace: Workspace, index: Index) -> list[Pitfall]:
    if not workspace.settings[PITFALLS]:
        return []
    return list(islice(pitfalls(index.db, Claims(workspace).forgot_pitfall), MOST_PITFALLS))


def section(found: list[Pitfall]) -> str:
    return _HEADING + "".join(quote(f"{each.id} · {describe(each)}") for each in found) if found else ""


def pitfalls_context(workspace: Workspace) -> str:
    found = current_items(
        workspace,
        lambda index: [(each, index.session(each.example.key)) for each in most_frequent(workspace, index)],
        lambda pair: pair[1],
    )
    return section([pitfall for pitfall, _ in found])
