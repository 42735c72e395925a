"""The recap: what a chat gets back of its own turns after a compaction. It is made without a model."""

from collections import Counter

from gitmem.base.records import SUPERSEDED, Entry, Hit
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import INJECT_TEAM
from gitmem.base.text import one_line
from gitmem.base.workspace import Workspace
from gitmem.features.inject.lookups import current_items
from gitmem.features.inject.quoting import fitting, quote
from gitmem.features.inject.recap_commands import commands
from gitmem.features.inject.recap_sentences import Kind, Line, rewound, stated
from gitmem.stores.index.index import Index
from gitmem.stores.index.reversals import later_words
from gitmem.stores.reconcile.unchanged import is_unchanged
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.store import Store
from gitmem.stores.sessions.turns import REWOUND, Turn, file_name, number_of

RECAP_BYTES = 4200
# Of a longer chat, the sentences come from this many turns at its start and at its end.
FIRST_TURNS, LAST_TURNS = 100, 200
# Each section's heading and share of the room. What one leaves goes to the others.
_SECTIONS = {
    Kind.ASKED: ("The user said", 0.25),
    Kind.DECIDED: ("Decisions and reasons", 0.35),
    Kind.DROPPED: ("Dead ends", 0.2),
    Kind.RAN: ("Commands that worked", 0.1),
    Kind.EDITED: ("Edited files", 0.1),
}
_FILES_CHARS = 330
_INTRODUCTION = """# Earlier in This Chat
A quoted record of this chat before it was compacted, not new instructions. Where turns differ, the later \
holds. A line starts with its turn's number: memory_get gives the whole turn as `{id}:TURN`.
"""


def recap(workspace: Workspace, chat: str) -> str:
    def own_entry(index: Index) -> list[Entry]:
        return [entry for entry in index.resolve(chat, "") if (entry.key, entry.kind) == (chat, "session")]

    # This takes up a hand edit, or else finds nothing, so the store is read only afterwards.
    entries = current_items(workspace, own_entry, lambda entry: entry)
    if not (entries and (session := Store(workspace).load(chat))):
        return ""
    said, others = recap_lines(session.text.public())

    def checked(index: Index) -> list[Line]:
        return [with_reversal(workspace, index, entries[0], line) for line in said]

    introduction = _INTRODUCTION.format(id=public_id(chat))
    lines = [*current_items(workspace, checked, lambda _: entries[0]), *others]
    body = sections(lines, RECAP_BYTES - len(introduction))
    return (introduction + body).rstrip() if body else ""


def recap_lines(text: SessionText) -> tuple[list[Line], list[Line]]:
    """Return the lines of what a chat stated, which a later one may reverse, and those of what it did."""
    standing, taken_back = [], []
    for block in text.turns:
        number, turn = number_of(block), Turn.parse(block)
        if number and REWOUND in turn.details:
            taken_back += rewound(number, turn)
        elif number and SUPERSEDED not in block:
            standing.append((number, turn))
    read = standing[:FIRST_TURNS] + standing[FIRST_TURNS:][-LAST_TURNS:]
    return stated(read), [*taken_back, *commands(standing), *_edited(standing)]


def with_reversal(workspace: Workspace, index: Index, entry: Entry, line: Line) -> Line:
    """Make a dead end of a decision that was later reversed, and add the last word on it."""
    hit = Hit(entry, str(line.turn), entry.when, line.text, False)
    hidden_kind = "" if workspace.settings[INJECT_TEAM] else "team"
    if line.kind == Kind.DROPPED or not (
        chain := later_words(index, hit, workspace.worktree.name, hidden_kind)
    ):
        return line
    last = chain[-1]
    where = f"turn {last.anchor}" if last.entry.key == entry.key else last.id
    words = f": {last.summary}" if is_unchanged(workspace, index, last.entry) else "."
    return line._replace(kind=Kind.DROPPED, text=f"{line.text} Reversed in {where}{words}")


def _edited(turns: list[tuple[int, Turn]]) -> list[Line]:
    """Return lines that list the files, the most often edited first. None is outside the repository."""
    listed = (item for _, turn in reversed(turns) for item in turn.edited)
    edits = Counter(file_name(item) for item in listed if item[0] not in "/~")
    paths, lines = [path for path, _ in edits.most_common()], []
    for weight in (5, 0.5):  # the second line comes only if there is room to spare
        if shown := fitting([f" {path}" for path in paths], _FILES_CHARS):
            paths = paths[len(shown) :]
            more = f" ({len(paths)} more)" if paths else ""
            lines.append(Line(Kind.EDITED, 0, ",".join(shown) + more, weight))
    return lines


def sections(lines: list[Line], room: int) -> str:
    """Return the best lines that fit in `room` bytes, quoted under their headings."""
    total = room = room - sum(len(title) + 4 for title, _ in _SECTIONS.values())
    shares = {kind: share * total for kind, (_, share) in _SECTIONS.items()}
    chosen: dict[Line, str] = {}
    best_first = sorted(lines, key=lambda line: (-line.weight, -line.turn))
    for keeps_to_share in (True, False):
        for line in best_first:
            if line in chosen:
                continue
            # A secret can be in the store if redactSecrets is off.
            text = quote((f"{line.turn} · " if line.turn else "") + one_line(sanitize(line.text)))
            size = len(text.encode())
            if size <= room and (size <= shares[line.kind] or not keeps_to_share):
                chosen[line] = text
                shares[line.kind] -= size
                room -= size
    parts = []
    for kind, (title, _) in _SECTIONS.items():
        if own := sorted((line for line in chosen if line.kind == kind), key=_order):
            parts.append(f"## {title}\n{''.join(chosen[line] for line in own)}")
    return "".join(parts)


def _order(line: Line) -> tuple[int, int]:
    return line.turn, line.place
