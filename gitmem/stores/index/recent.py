"""Choosing recent sessions: those with which a chat opens, and the one to resume."""

from gitmem.base.records import Entry
from gitmem.stores.index.database import storable
from gitmem.stores.index.index import ENTRY_COLUMNS, Index

# A burst is this many sessions of one turn that open with the same words, within this time of one of them.
BURST, BURST_SECONDS = 3, 3600
# To look for a burst is slow. So a short session counts as scripted once this many sessions are newer.
_EXAMINED = 500
_PLAINLY_SCRIPTED = "(one_shot OR opening != '' AND (time, number) < (:time, :number))"
_IN_A_BURST = f"""(opening != '' AND EXISTS (
    SELECT 1 FROM documents AS twin WHERE twin.opening != '' AND twin.opening = documents.opening
    AND twin.time BETWEEN documents.time - {BURST_SECONDS} AND documents.time + {BURST_SECONDS}
    LIMIT 1 OFFSET {BURST - 1}))"""


def recent_sessions(
    index: Index, worktree: str, branch: str, chat: str, keep: int, team: bool
) -> list[Entry]:
    """Return up to `keep` sessions: this branch's, then this worktree's, then the newest from elsewhere.

    Scripted calls get only the places that are left.
    """
    last_examined = index.db.execute(
        "SELECT time, number FROM documents ORDER BY time DESC, number DESC LIMIT 1 OFFSET ?", (_EXAMINED,)
    ).fetchone()
    time, number = last_examined or (0, 0)
    values = {
        "time": time,
        "number": number,
        "worktree": storable(worktree),
        "branch": storable(branch),
        "chat": storable(chat),
        "team": team,
    }

    def newest(condition: str) -> list[Entry]:
        rows = index.db.execute(
            f"""SELECT {ENTRY_COLUMNS} FROM documents INDEXED BY documents_for_start
                WHERE digest != '' AND (kind = 'session' OR :team) AND {condition} AND key != :chat
                ORDER BY time DESC, number DESC LIMIT :keep""",
            values | {"team": team, "keep": min(keep, 1 << 31)},
        )
        return [Entry(*row) for row in rows]

    def own_first(condition: str) -> list[Entry]:
        on_branch = newest(f"branch = :branch AND {condition}") if branch else []
        own = list(dict.fromkeys([*on_branch, *newest(f"home = :worktree AND {condition}")]))
        # Old work on a long-lived branch must leave room for what happened since.
        chosen = list(dict.fromkeys([*own[: keep - keep // 2], *newest(condition)]))[:keep]
        return sorted(chosen, key=lambda entry: own.index(entry) if entry in own else len(own))

    # As two terms, so that SQLite passes over most calls without reading their rows.
    chats = own_first(f"NOT {_PLAINLY_SCRIPTED} AND NOT {_IN_A_BURST}")
    calls = own_first(f"({_PLAINLY_SCRIPTED} OR {_IN_A_BURST})") if len(chats) < keep else []
    if chats:  # one call says enough of its script
        calls = list({entry.opening: entry for entry in reversed(calls)}.values())
        calls.sort(key=lambda entry: -entry.when)
    return [*chats, *calls][:keep]


def latest_session(index: Index, worktree: str) -> Entry | None:
    """Return the newest session that began in a worktree. A program's one-off call comes after any chat."""
    row = index.db.execute(
        f"""SELECT {ENTRY_COLUMNS} FROM documents WHERE kind = 'session' AND home = ? AND title != ''
            ORDER BY one_shot, time DESC, number DESC LIMIT 1""",
        (storable(worktree),),
    ).fetchone()
    return Entry(*row) if row else None
