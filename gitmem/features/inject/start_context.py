"""What a chat is told at its start: a short guide, and the recent sessions."""

from gitmem.base.records import Chat, Entry, Hit
from gitmem.base.settings import INJECT_TEAM, RECENT_KEEP, RECENT_MAX_BYTES, SESSION_CHEATSHEET
from gitmem.base.text import clip, count, local_time, one_line
from gitmem.base.workspace import Workspace
from gitmem.features.inject.lookups import current_items, with_known_fates
from gitmem.features.inject.quoting import CONTEXT_BYTES, FRAME, fitting, quote
from gitmem.features.provenance.fates import mark_of
from gitmem.stores.index.index import Index

CHEATSHEET = """\
# How to use project memory (quick ref)
- `git mem recall "words"` searches earlier chats and notes (`/mb recall` for the user). Try it before you \
redo an investigation or reverse a decision.
- `git mem why FILE:LINE` names the chat behind a line; `git mem log` lists the latest chats.
- `git mem show ID` prints the text behind an id, and `git mem context` the project's status.
- `git mem search TEXT` looks in progress, lessons and plans too.
"""


def recent_entry(hit: Hit, limit: int) -> str:
    entry = hit.entry
    author = one_line(entry.author) if entry.kind == "team" else ""
    notes = f" {mark_of(hit)}{author}".rstrip()
    heading = f"## {local_time(entry.when)} ({clip(one_line(entry.branch), 80) or '-'}) — {entry.id}{notes}\n"
    lines = [clip(line, 400) + "\n" for line in quote(entry.digest).splitlines()]
    shown = fitting(lines, limit - len(heading.encode()) - 10)
    if len(shown) < len(lines):
        shown.append("> …\n")
    return heading + "".join(shown)


def start_context(workspace: Workspace, chat: Chat) -> str:
    settings = workspace.settings
    keep, here = settings[RECENT_KEEP], workspace.worktree.name

    def newest(index: Index) -> list[Entry]:
        kinds = ("session", "team") if settings[INJECT_TEAM] else ("session",)
        entries = [entry for kind in kinds for entry in index.latest(here, keep + 1, kind=kind)]
        entries.sort(key=lambda entry: -entry.when)
        return [entry for entry in entries if entry.key != chat.id and entry.digest][:keep]

    entries = current_items(workspace, newest, lambda entry: entry)
    recent = with_known_fates(workspace, [Hit(entry, "", entry.when, "", False) for entry in entries])
    sections = [CHEATSHEET] if settings[SESSION_CHEATSHEET] else []
    budget = min(settings[RECENT_MAX_BYTES], CONTEXT_BYTES - 700)
    if shown := fitting([recent_entry(hit, max(budget // 2, min(budget, 600))) for hit in recent], budget):
        left_out = len(recent) - len(shown)
        more = [f"({count(left_out, 'earlier session')} left out: `git mem log`)\n"] if left_out else []
        sections += [f"# Recent Sessions\n{FRAME}\n", *shown, *more]
    return "\n".join(sections).rstrip()
