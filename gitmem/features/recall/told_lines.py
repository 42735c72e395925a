"""What a chat was told, as `show` gives it. The record has only ids, so each text is today's."""

from collections.abc import Iterator

from gitmem.adapters.clients.interface import Moment
from gitmem.base.errors import GitmemError
from gitmem.base.text import clip, count, local_time, one_line
from gitmem.features.recall.memory import Memory
from gitmem.features.recall.reading import Line
from gitmem.stores.sessions.told import Telling

_OCCASIONS = {
    Moment.START: "at the start",
    Moment.PROMPT: "with a prompt",
    Moment.AFTER_TOOL: "after a tool call",
    Moment.SUBAGENT: "at the start",
}


def _about(memory: Memory, cited: str) -> str:
    try:
        return clip(one_line(memory.expand(cited.rpartition(" ")[2]).hit.summary), 120)
    except GitmemError:
        return "(no longer in memory)"


def told_lines(memory: Memory, told: list[Telling]) -> Iterator[Line]:
    if told:
        yield Line("prose")
        yield Line(
            "heading", f"## Told by gitmem · {count(sum(each.characters for each in told), 'character')}"
        )
    for each in told:
        occasion = _OCCASIONS.get(each.moment, each.moment) + (" of a subagent" if each.to_subagent else "")
        yield Line("fact", f"{occasion}, {count(each.characters, 'character')}", local_time(each.when))
        yield from (Line("typed", f"  {cited} · {_about(memory, cited)}") for cited in each.cited)
