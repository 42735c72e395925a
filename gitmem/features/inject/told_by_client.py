"""Which facts a chat needs no word of, because its client gives it an instruction file that says them."""

import os
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.instruction_files import instructions_of
from gitmem.adapters.clients.interface import HookCall, Moment
from gitmem.stores.curated.facts import Fact


def told_by_client(client: str, call: HookCall, facts: list[Fact], read_at: float) -> set[str]:
    """Return the ids of those facts. The client read its files at `read_at`, and knows of no later edit."""
    instructions = instructions_of(client, Path(call.start_folder))
    files = None
    with suppress(OSError, ValueError):  # a file that gitmem cannot look at counts as unread
        if call.moment == Moment.SUBAGENT and not instructions.reach_subagent(call):
            return set()
        files = instructions.on_record(call) if call.moment == Moment.PROMPT else None
        if files is None:
            files = [file for file in instructions.at_start() if os.path.getmtime(file.path) <= read_at]
    if not files:
        return set()
    from gitmem.stores.curated.restating import Document

    documents = [Document(file.text) for file in files]
    return {fact.id for fact in facts if any(document.line_of(fact.text) for document in documents)}
