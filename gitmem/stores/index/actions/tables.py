"""Filling the index's tables of *actions*: the lines that each turn wrote, and the commands that it ran."""

import sqlite3

from gitmem.base.records import Document, Part
from gitmem.base.text import checksum
from gitmem.stores.index.actions.authors import SMALL_EDIT
from gitmem.stores.index.database import storable

_TABLES = ("actions", "edits", "failures", "successes")
_SHORT_REQUEST = 60  # such as "go ahead", whose reasons are in the proposal before it
_TYPED_REQUEST = 600  # a longer one is mostly pasted, so its reasons are seldom the user's
_NO_PART = Part("", 0)


def drop_actions(db: sqlite3.Connection, document: int, turn: int | None = None) -> None:
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE document = ? AND turn = coalesce(?, turn)", (document, turn))


def put_actions(db: sqlite3.Connection, number: int, document: Document) -> None:
    """Bring a session's rows up to date. A turn that has not changed costs only its checksum."""
    known = dict(db.execute("SELECT turn, checksum FROM actions WHERE document = ?", (number,)))
    turns = [part for part in document.parts if part.anchor.isdecimal() and document.entry.is_session]
    for before, part, after in zip([_NO_PART, *turns], turns, [*turns[1:], _NO_PART], strict=False):
        # Nothing is learned from teammates.
        commands = part.commands if part.teaches and document.entry.kind == "session" else ()
        if not (part.written or commands):
            continue
        proposal = before.body if len(part.request) < _SHORT_REQUEST and not before.written else ""
        request = part.request if len(part.request) <= _TYPED_REQUEST else ""
        texts = [part.body, request, proposal, *document.decisions] if part.written else []
        actions = (part.when, commands, part.edited, part.branch, part.superseded, part.written)
        turn = int(part.anchor)
        mark = checksum("\0".join([*texts, repr((actions, after.commands, after.teaches))]))
        if (old := known.pop(turn, None)) != mark:
            if old:
                drop_actions(db, number, turn)
            _put_turn(db, number, part, mark, [] if part.superseded else texts)
            if commands:
                _put_commands(db, number, part, after)
    for turn in known:
        drop_actions(db, number, turn)


def _put_turn(db: sqlite3.Connection, document: int, part: Part, mark: str, texts: list[str]) -> None:
    from gitmem.stores.index.actions.reasons import reasons_in

    is_small = len(part.written) == 1 and len(part.written[0][2].split()) <= SMALL_EDIT
    turn, reasons = int(part.anchor), storable("\n".join(reasons_in(texts, is_small)))
    row = (document, turn, mark, storable(part.branch), len(part.written), reasons)
    db.execute("REPLACE INTO actions VALUES (?, ?, ?, ?, ?, ?)", row)
    db.executemany(
        "INSERT INTO edits VALUES (?, ?, ?, ?, ?)", ((document, turn, *each) for each in part.written)
    )


def _put_commands(db: sqlite3.Connection, document: int, part: Part, after: Part) -> None:
    from gitmem.stores.index.actions.failures import FIX_WITHIN, Failure, Run

    following = after.commands[:FIX_WITHIN] if after.teaches else ()  # a fix may come in the next turn
    runs = [Run(storable(line)) for line in (*part.commands, *following)]
    successes: dict[tuple[str, ...], tuple[object, ...]] = {}
    for place, run in enumerate(runs[: len(part.commands)]):
        at = (document, int(part.anchor), part.when + place / 1000)
        if run.worked:
            sure = (step for step in run.steps if step.is_checked and not step.words[-1].endswith("…"))
            successes |= {(s.words[0], s.setting, "\n".join(s.words)): at for s in sure}
        elif failure := Failure.of(run.steps, run.error):
            fix, step = failure.way_past(runs[place + 1 :], bool(part.edited)), failure.step
            failed = (failure.id, str(step), run.error, failure.trouble, step.words[0], step.setting)
            fixed = (fix.step, fix.likeness, fix.prepares, fix.line) if fix else ("", 0, False, "")
            row = (*at, *failed, "\n".join(failure.mistake), run.line, *fixed)
            db.execute(f"INSERT INTO failures VALUES (?{', ?' * (len(row) - 1)})", row)
    db.executemany(
        "INSERT INTO successes VALUES (?, ?, ?, ?, ?, ?)", (at + step for step, at in successes.items())
    )
