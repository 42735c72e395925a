"""What a chat is told of the past. This runs before every prompt, so it imports little and scans nothing."""

from collections.abc import Callable

from gitmem.adapters.git.discovery import branch_of
from gitmem.base.records import Hit, Meaning
from gitmem.base.settings import INJECT_TEAM, SEMANTIC_TOPK
from gitmem.base.workspace import Workspace
from gitmem.features.inject.already_given import AlreadyGiven
from gitmem.features.inject.lookups import current_items, with_known_fates
from gitmem.features.inject.quoting import CONTEXT_BYTES, FRAME, fitting, quote
from gitmem.stores.index.index import Index

ROW_WIDTH = 320


def prompt_context(
    workspace: Workspace,
    shown: AlreadyGiven,
    prompt: str,
    meaning: Meaning | None,
    context: Callable[[], str],
) -> str:
    """`context` gives the records that the model still has after a compaction."""
    from gitmem.features.inject.relevance import Asker, relevant
    from gitmem.stores.index.matching import Hidden

    settings, worktree = workspace.settings, workspace.worktree
    hidden = Hidden(shown.chat.id, "" if settings[INJECT_TEAM] else "team")
    asker = Asker(worktree.name, hidden, branch_of(worktree), shown)

    def unseen(index: Index) -> list[Hit]:
        own = []
        if shown.compaction.last_turn:
            from gitmem.features.inject.lost_turns import lost_answer  # few chats are ever compacted

            own = lost_answer(index, prompt, asker, shown, context)
        others = relevant(index, prompt, asker, settings[SEMANTIC_TOPK], meaning=meaning)
        return own + [hit for hit in others if all(hit.id != each.id for each in own)]

    found = current_items(workspace, unseen, lambda hit: hit.entry)
    return _as_rows(workspace, found, shown) if found else ""


def _as_rows(workspace: Workspace, found: list[Hit], shown: AlreadyGiven) -> str:
    from gitmem.features.provenance.fates import ranked  # most prompts get no row
    from gitmem.features.recall.rows import later_first, row, without_retellings

    found = ranked(with_known_fates(workspace, found))
    hits = without_retellings(found, shown.chat.id)
    hits = [hit for hit in hits if not (hit.entry.retells and hit.entry.retells in shown)]
    needed = {hit.reversed_by for hit in hits}
    hits = later_first([hit for hit in found if hit in hits or hit.id in needed])
    rows = [quote(row(hit, ROW_WIDTH)) for hit in hits[: workspace.settings[SEMANTIC_TOPK]]]
    if not (rows := fitting(rows, CONTEXT_BYTES - 500)):
        return ""
    told = {hit.id: hit for hit in hits[: len(rows)]}
    for hit in hits[len(rows) :]:
        if hit.reversed_by in told:  # or else it would bring the later row again at each prompt
            told[hit.id] = hit
    shown.add([hit.id if hit.entry.key == shown.chat.id else hit.entry.id for hit in told.values()])
    return f"# Relevant Memory\n{FRAME} memory_get gives an id's full text.\n{''.join(rows)}".rstrip()
