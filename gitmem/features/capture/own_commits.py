"""The commits that a turn made, which git does not name if it is told to be quiet."""

import re
from collections.abc import Sequence

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.head_moves import Move, commits_since
from gitmem.features.capture.baselines import Baseline
from gitmem.features.capture.shell_runs import TICK, Run
from gitmem.features.capture.shell_scripts import UNKNOWN
from gitmem.stores.sessions.session import TurnEntry


def _spells_out(run: Run, subject: str) -> bool:
    words = " ".join(word for command in run.git("commit") for word in command)
    return bool(subject) and (subject in run.script or subject in words)


def _hides_message(command: list[str]) -> bool:
    return UNKNOWN in "".join(command) or not any(re.match(r"-[a-z]*m|--message", word) for word in command)


def _made_by(run: Run, moves: Sequence[Move], by_time_alone: bool) -> list[Move]:
    """Git's times are whole seconds and others may commit meanwhile, so the message counts too."""
    during = [move for move in moves if int(run.start) <= move.when <= run.end]
    made = [move for move in during if move.is_commit]
    named = [move for move in made if _spells_out(run, move.subject)]
    hidden = sum(map(_hides_message, run.git("commit"))) if by_time_alone and not run.result.failed else 0
    return named + [move for move in reversed(made) if move not in named][:hidden]


def moves_since(runs: Sequence[Run], moves: Sequence[Move], before: Baseline) -> list[Move]:
    """Return HEAD's moves since the first run began. Within that second, git's times alone cannot tell."""
    start = min(run.start for run in runs)
    if moves and not moves[-1].when.is_integer() and moves[-1].when < start - TICK:
        return []  # the last move's time is exact
    recent = [move for move in moves if move.when >= int(start)]
    recent = [move for move in recent if int(move.when) > before.taken or move.place > before.reflog_size]
    own = {move for run in runs if run.git("commit") for move in _made_by(run, recent, by_time_alone=True)}
    is_earlier = [move.when < start - TICK and move.is_commit and move not in own for move in recent]
    return recent[max((place + 1 for place, earlier in enumerate(is_earlier) if earlier), default=0) :]


def is_someone_elses(move: Move, runs: Sequence[Run]) -> bool:
    """Return whether a commit was made in mid-turn, but by none of the turn's commands."""
    if not move.is_commit or move.when > max(run.end for run in runs):
        return False
    during = [run for run in runs if run.may_commit and int(run.start) <= move.when <= run.end]
    return not any(not run.git("commit") or _made_by(run, [move], by_time_alone=True) for run in during)


def note_commits(entry: TurnEntry, runs: Sequence[Run], moves: Sequence[Move], by_time_alone: bool) -> None:
    """Add the runs' commits to a turn's ledger entry. Only HEAD's own moves may be told `by_time_alone`."""
    for run in runs:
        for move in _made_by(run, moves, by_time_alone) if run.git("commit") else ():
            if not move.new.startswith(tuple(entry["commits"])):
                entry["commits"].append(move.new)


class PastCommits:
    """Looks in the branches for the commits of turns that no hook saw. A chat's turns share one reading."""

    def __init__(self, git: Git) -> None:
        self._git, self._since, self._commits = git, float("inf"), list[Move]()

    def note(self, entry: TurnEntry, runs: Sequence[Run]) -> None:
        unnamed = [run for run in runs if run.start and "commit" in run.script and _is_quiet(run)]
        if unnamed and (since := min(run.start for run in unnamed) - 1) < self._since:
            self._since, self._commits = since, commits_since(self._git, since)
        note_commits(entry, unnamed, self._commits, by_time_alone=False)


def _is_quiet(run: Run) -> bool:
    return len(run.git("commit")) > len(re.findall(r"(?m)^\[.{1,200} [0-9a-f]{7,64}\] ", run.result.output))
