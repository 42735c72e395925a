"""Forgetting a pitfall. The commands that it was learned from leave their sessions too."""

from collections.abc import Iterator

from gitmem.base.private import has_tag
from gitmem.features.forget.sessions import drop_derived_text
from gitmem.features.forget.traces import PHRASE_CHARS, Traces
from gitmem.stores.index.actions.pitfalls import Pitfall, lines_behind
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.turns import is_turn


def _without(block: str, commands: set[str]) -> str:
    """Remove these listed commands from a turn. One that a hand edit has given a <private> tag stays."""
    lines = block.splitlines(keepends=True)
    return "".join(
        line for line in lines if has_tag(line) or line.strip().removeprefix("- ran: ") not in commands
    )


def forget_pitfall(writer: Writer, pitfall: Pitfall) -> Iterator[str]:
    """Erase a pitfall so that it is never learned again, and yield what was done."""
    Claims(writer.workspace).forget_pitfall(pitfall.id)
    sources = writer.with_index(lambda index: lines_behind(index.db, pitfall.id))
    writer.queue.add(JobKind.ERASE)
    for key, commands in sources.items():
        with writer.editing(key) as session:
            if session:
                writer.store.edited.add(key)
                blocks = session.text.blocks
                blocks[:] = [_without(block, commands) if is_turn(block) else block for block in blocks]
    drop_derived_text(writer)
    yield f"Forgot {pitfall.id}, and struck its commands from {', '.join(map(public_id, sources))}"
    left = Traces(writer, [pitfall.example.error[:PHRASE_CHARS]], list(sources)).left()
    yield from (f"Not reached: {copy}" for copy in [*left, "The client's transcripts"])
