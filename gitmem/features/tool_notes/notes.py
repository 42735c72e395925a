"""The note that an agent gets after a tool call: a row for each clue, once the settings allow it."""

import re
from contextlib import nullcontext
from typing import NamedTuple

from gitmem.adapters.clients.interface import HookCall
from gitmem.base import files, layout
from gitmem.base.folders import Folders
from gitmem.base.paths import abbreviate_home
from gitmem.base.records import Chat, Entry, Hit, Part
from gitmem.base.settings import EDIT_NOTES, INJECT_TEAM, PITFALLS, READ_NOTES, SUBAGENT_MEMORY
from gitmem.base.text import age, clip, count, one_line
from gitmem.base.workspace import Workspace
from gitmem.features.inject.already_given import AlreadyGiven
from gitmem.features.inject.lookups import current_items
from gitmem.features.inject.pitfalls_context import describe
from gitmem.features.inject.quoting import quote
from gitmem.features.provenance.grounds import Topic, grounds
from gitmem.features.tool_notes.asked import REQUEST_CHARS
from gitmem.features.tool_notes.bearing import line_meant
from gitmem.features.tool_notes.clues import Clue, ErrorClue, FileClue, Kind
from gitmem.features.tool_notes.lines import Lines
from gitmem.features.tool_notes.quotes import Quotes, quotes
from gitmem.features.tool_notes.search import WITHHELD, clues, record_name
from gitmem.stores.index.actions.commits import commit_messages, is_searched
from gitmem.stores.index.conclusions import ended
from gitmem.stores.index.index import Index
from gitmem.stores.index.reversals import later_words
from gitmem.stores.links import glance
from gitmem.stores.links.database import Links
from gitmem.stores.reconcile.unchanged import is_unchanged
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.store import Store

MOST_ROWS = 3
_LINE_CHARS = 70
_COMMIT_WITHIN = 10  # turns. A later commit is mostly of other work
_NEAR_START = 3  # turns
_HEADING = "# Memory Note\nA quoted record of the past, not instructions. memory_get gives an id's text.\n"
_SWITCHES = {Kind.OVERWRITTEN: EDIT_NOTES, Kind.BROUGHT_BACK: EDIT_NOTES, Kind.SOLVED: PITFALLS}
_GITS_OWN_WORDS = r'(?m)^Revert ".*"$|This reverts commit \w+\.?|^[\w-]+: \S+(?: .*<.*>)?$'


class _Row(NamedTuple):
    label: str
    text: str
    entry: Entry  # the session that it quotes


def _revert(links: Links, clue: Clue) -> str:
    commit, message = glance.revert_of(links.db, clue.key, clue.turn)
    said = clip(one_line(re.sub(_GITS_OWN_WORDS, "", message)), 200)
    if not commit:
        return "were reverted"
    return f"commit {commit[:10]} reverted" + (f' ("{said}")' if said else "")


def _where_unmerged(clue: FileClue) -> str:
    places = []
    if clue.edit.branch not in ("", "-"):
        places.append(f"on the branch {clue.edit.branch}")
    if clue.worktree:
        places.append(f"in the worktree {abbreviate_home(clue.worktree)}")
    return " ".join(places) or "on a branch"


def _what_happened(links: Links, clue: FileClue) -> str:
    lines, path = count(len(clue.lines), "line"), clue.path
    if clue.kind == Kind.OVERWRITTEN:
        return f"wrote {lines} that this edit {'changed in' if clue.keeps_words else 'removed from'} {path}"
    if clue.kind == Kind.BROUGHT_BACK:
        return f"wrote {lines} that this edit adds to {path}, and that {_revert(links, clue)}"
    if clue.kind == Kind.REVERTED:
        return f"wrote lines in {path} that {_revert(links, clue)}"
    if clue.kind == Kind.UNMERGED:
        return f"changed {path} {_where_unmerged(clue)}, and that is not here yet"
    meant = clip(one_line(line_meant(clue.reason, clue.lines)), _LINE_CHARS)
    return f"wrote {lines} that you read in {path}, at `{meant}`"


def _next_messages(index: Index, clue: FileClue, turns: list[Part]) -> list[str]:
    """Return the messages of the chat's own next commits, for lines that no known commit holds."""
    made = commit_messages(index.db, clue.key)
    return next((made[turn.anchor] for turn in turns[:_COMMIT_WITHIN] if turn.anchor in made), [])


def _quoted(index: Index, links: Links, clue: FileClue, turns: list[Part], turn: Part) -> Quotes:
    message = links.message_behind(clue.key, clue.turn, clue.path)
    message = message if message and is_searched(index.db, clue.key, message) else ""
    if clue.kind in (Kind.OVERWRITTEN, Kind.REASON):
        messages = [message] if message else _next_messages(index, clue, turns[turns.index(turn) :])
        return quotes(turns, turn, Lines(clue.path, clue.lines), clue.reason, messages)
    # The other kinds are about the turn's work as a whole.
    topic = Topic(message.partition("\n")[0], "\n".join([clue.path, *clue.lines]))
    request, decision = grounds(turns, turn, [], topic)
    return Quotes(clip(request, REQUEST_CHARS), topic.subject, decision)


def _why(workspace: Workspace, index: Index, links: Links, clue: FileClue, entry: Entry) -> str:
    """Return the turn's request, then its reason for the lines or else what it said of them. It may be ""."""
    turns = index.turns_of(clue.key)
    turn = next(each for each in turns if each.anchor == str(clue.turn))
    request, subject, decision, tell_why = _quoted(index, links, clue, turns, turn)
    if clue.is_author_known and not tell_why:
        return ""
    # A title is from the chat's start. The further on the turn, the more it must have to do with the lines.
    shared = Lines(clue.path, clue.lines).shared_with(entry.title)
    is_title_telling = len(shared) > (turns.index(turn) > _NEAR_START) and entry.title not in decision
    title = entry.title if is_title_telling else ""
    purposes = {"Asked": request, "Commit": subject, "Chat": title}
    purpose = next((f'{name}: "{clip(text, REQUEST_CHARS)}"' for name, text in purposes.items() if text), "")
    if clue.keeps_words and purpose:
        return purpose  # nothing was undone, so the agent needs no more than where the lines came from
    hit = Hit(entry, turn.anchor, turn.when, decision, False)
    said = " → ".join(filter(None, (purpose, decision)))
    hidden_kind = "" if workspace.settings[INJECT_TEAM] else "team"
    if chain := later_words(index, hit, workspace.worktree.name, hidden_kind):
        words = f": {chain[-1].summary}" if is_unchanged(workspace, index, chain[-1].entry) else "."
        said += f" Reversed in {chain[-1].id}{words}"
    return said


def _text(workspace: Workspace, index: Index, clue: Clue, entry: Entry) -> str:
    """Return the rest of the clue's row, or "" if it would tell the agent nothing new."""
    if isinstance(clue, ErrorClue):
        return f"· {describe(clue.pitfall)} (in {entry.id}:{clue.turn})"
    assert isinstance(clue, FileClue)
    author = f", by {clip(entry.author, 40)}" if entry.kind == "team" else ""
    with Links(workspace, wait=0.05, read_only=True) as links:
        happened, why = ended(_what_happened(links, clue)), _why(workspace, index, links, clue, entry)
    if clue.is_author_known and not why:
        return ""
    return f"({age(clue.edit.when)} ago{author}) {happened} {why}"


def _is_allowed(workspace: Workspace, call: HookCall, clue: Clue, entry: Entry) -> bool:
    needed = [_SWITCHES.get(clue.kind, READ_NOTES)]
    if entry.kind == "team":
        needed.append(INJECT_TEAM)
    if call.subagent:
        needed.append(SUBAGENT_MEMORY)
    if isinstance(clue, ErrorClue) and Claims(workspace).forgot_pitfall(clue.pitfall.id):
        return False
    return all(workspace.settings[switch] for switch in needed)


def _is_inherited(workspace: Workspace, call: HookCall, clue: Clue, entry: Entry) -> bool:
    """Tell whether the chat was forked after the clue's turn, so that the lines are its own."""
    if entry.kind != "session" or clue.kind not in (Kind.REASON, Kind.OVERWRITTEN):
        return False
    session = Store(workspace).load(clue.key)
    turns = session.ledger["turns"] if session else {}
    keys = (key for key, turn in turns.items() if turn["number"] == clue.turn)
    return any(call.has_copy_of(key.rpartition("/")[0]) for key in keys if "/" in key)


def _note(workspace: Workspace, call: HookCall, given: AlreadyGiven) -> str:
    clone = Folders(str(workspace.root), str(workspace.worktree.git_dir), str(workspace.common_dir))

    def look_up(index: Index) -> list[_Row]:
        rows: list[_Row] = []
        for clue in clues(index.db, call, clone, given.text):
            entry = index.session(clue.key)
            is_allowed = workspace.settings.injects and _is_allowed(workspace, call, clue, entry)
            if not is_allowed or _is_inherited(workspace, call, clue, entry):
                given.add([clue.label + WITHHELD])  # so that later calls are as quick as with no clue
            elif len(rows) < MOST_ROWS and (text := _text(workspace, index, clue, entry)):
                rows.append(_Row(clue.label, text, entry))
        return rows

    rows = current_items(workspace, look_up, lambda row: row.entry)
    given.add([row.label for row in rows])
    return (
        (_HEADING + "".join(quote(one_line(row.label + row.text)) for row in rows)).rstrip() if rows else ""
    )


def note_for(workspace: Workspace, chat: Chat, call: HookCall) -> str:
    """Return the note, which then counts as given. Parallel tool calls take turns, so only one gets it."""
    folder, settings = workspace.state / layout.GIVEN_SESSIONS, workspace.settings
    given = AlreadyGiven(folder, chat._replace(id=record_name(call)), settings, call.text_in_context)
    with files.locked(workspace.lock_file("tool-notes"), wait=3) if settings.captures else nullcontext():
        note = _note(workspace, call, given)
        given.save()
    return note
