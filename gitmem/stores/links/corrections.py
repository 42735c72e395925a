"""Corrections: commits in which someone fixes a small part of what a chat has just written."""

from collections import Counter
from typing import NamedTuple

from gitmem.adapters.git.history import Commit
from gitmem.stores.links.alignment import FEW_LINES
from gitmem.stores.links.contest import REPLACES, REVERTS
from gitmem.stores.links.database import Links
from gitmem.stores.links.matching import Matched

_SOON = 2 * 3600  # a later change is work of its own, and no longer part of reviewing the chat's
_SMALL_PART = 0.2  # of the session's lines; a commit that removes more undoes the work


class Correction(NamedTuple):
    session: int
    turn: int  # the one that loses most lines
    lines: int


def corrected_by(links: Links, commit: Commit, matched: Matched) -> Correction | None:
    """Return the session whose fresh lines the commit replaces or removes, if it does little else."""
    if any(claim.role in REVERTS for claim in matched.claims):
        return None
    by_session: dict[int, Counter[int]] = {}
    for claim in matched.claims:
        is_soon = claim.edit.first <= commit.when + 1 <= claim.edit.last + _SOON  # git drops the fraction
        if claim.role in REPLACES and is_soon and matched.lines_of(claim).telling[claim.line]:
            by_session.setdefault(claim.edit.session, Counter())[claim.edit.turn] += 1
    for session, turns in by_session.items():
        adds, removes = (sum(len(sides[side].own()) for sides in matched.files.values()) for side in (0, 1))
        (wrote,) = links.db.execute("SELECT sum(added) FROM turns WHERE session = ?", (session,)).fetchone()
        lines = turns.total()
        if FEW_LINES <= lines <= _SMALL_PART * wrote and lines * 2 > max(adds, removes):
            return Correction(session, turns.most_common(1)[0][0], lines)
    return None
