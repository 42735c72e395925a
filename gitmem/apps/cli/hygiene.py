"""conflicts, consolidate and prune."""

import time

import click

from gitmem.adapters.models import calls
from gitmem.apps.cli.commit import report
from gitmem.apps.cli.common import (
    bank_workspace,
    current_workspace,
    json_option,
    require_reading,
    require_writing,
    say,
    say_json,
    warn,
)
from gitmem.base.errors import ModelError
from gitmem.base.settings import AUTO_COMMIT, CONFLICTS_MAX_CANDIDATES, CONSOLIDATE_DAYS
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork import conflicts as finder
from gitmem.features.bankwork import consolidation
from gitmem.features.bankwork.bank_commit import commit_bank
from gitmem.features.forget.erasure import reconciled
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.session import ARCHIVED

SHOWN_CONFLICTS = 100


def _as_json(conflict: finder.Conflict) -> dict[str, object]:
    entries = [{"label": c.label, "path": c.path, "line": c.line} for c in (conflict.older, conflict.newer)]
    return {"overlap": round(conflict.overlap, 3), "marker": conflict.marker, "entries": entries}


def _verdicts(workspace: Workspace, found: list[finder.Conflict]) -> dict[finder.Conflict, str]:
    verdicts = {}
    try:
        for conflict in found[: workspace.settings[CONFLICTS_MAX_CANDIDATES]]:
            verdicts[conflict] = finder.judge(workspace, conflict)
    except ModelError as error:
        warn(f"the rest are not judged: {error}")
    return verdicts


@click.command()
@click.option("--judge", is_flag=True, help="Have the model check the likeliest pairs, at one call each.")
@click.option("--threshold", type=click.FloatRange(0, 1), default=0.3, metavar="X",
              help="The share of words that a pair must have in common (0.3).")  # fmt: skip
@json_option
def conflicts(judge: bool, threshold: float, as_json: bool) -> None:
    """List notes, lessons and progress entries that may contradict each other.

    It only prints. To settle a pair, add a [SUPERSEDED: YYYY-MM-DD -> path] marker to the old entry.

    Example: git mem conflicts --judge
    """
    workspace = bank_workspace()
    found = finder.find_conflicts(workspace, threshold)
    if judge and not calls.has_model(workspace):
        warn("the back end is none, so nothing is judged")
    verdicts = _verdicts(workspace, found) if judge and calls.has_model(workspace) else {}
    markers = {
        c: finder.suggested_marker(c, time.time()) for c, said in verdicts.items() if said == "CONFIRMED"
    }
    if as_json:
        say_json([_as_json(c) | {"verdict": verdicts.get(c), "suggestion": markers.get(c)} for c in found])
        return
    for conflict in found[:SHOWN_CONFLICTS]:
        verdict = f" {verdicts[conflict]}" if conflict in verdicts else ""
        say(f'  - [overlap {conflict.overlap:.3f} | marker "{conflict.marker}"]{verdict}')
        for claim in (conflict.older, conflict.newer):
            say(f"    {claim.label}" + f" (line {claim.line})" * bool(claim.heading))
        if marker := markers.get(conflict):
            say(f"    Add to {conflict.older.label}: {marker}")
    shown = f"; the first {SHOWN_CONFLICTS} are shown, and --json has all" * (len(found) > SHOWN_CONFLICTS)
    click.echo(f"{count(len(found), 'possible conflict')}{shown}", err=True)


@click.command()
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing is written.")
@click.option("--days", type=click.IntRange(0, 100_000), metavar="N", help="Sessions older than this (30).")
@json_option
def consolidate(apply: bool, days: int | None, as_json: bool) -> None:
    """Fold old sessions on one subject into a note.

    The sessions move to session/archive/, where recall still finds them, and their stubs to
    progress-archive.md. It calls no model.

    Example: git mem consolidate --days 60 --apply
    """
    writer = reconciled(require_reading(current_workspace()))
    clusters = consolidation.plan(
        writer, writer.workspace.settings[CONSOLIDATE_DAYS] if days is None else days
    )
    if apply:
        require_writing(writer.workspace)
        consolidation.apply(writer, clusters)
    commits = apply and writer.workspace.settings[AUTO_COMMIT]
    outcome = commit_bank(writer.workspace, "chore(mb): consolidate old sessions") if commits else None
    fresh = [cluster for cluster in clusters if cluster.stem]
    if as_json:
        say_json([{"path": f"notes/{c.stem}.md", "text": c.note, "sessions": c.keys} for c in fresh])
        return
    for cluster in fresh:
        say(f"=== notes/{cluster.stem}.md ===", bold=True)
        say(cluster.note)
    sessions = sum(len(cluster.keys) for cluster in clusters)
    work = (
        f"{count(len(fresh), 'note')} and {'archived' if apply else 'archive'} {count(sessions, 'session')}"
    )
    say(
        "Nothing to consolidate"
        if not clusters
        else f"Wrote {work}"
        if apply
        else f"--apply would write {work}"
    )
    if outcome:
        report(outcome)


@click.command()
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing is written.")
@json_option
def prune(apply: bool, as_json: bool) -> None:
    """Move sessions with no content to session/archive/stubs/.

    gitmem records no such sessions; Memory Bank did.

    Example: git mem prune --apply
    """
    writer = reconciled(require_reading(current_workspace()))
    empty = consolidation.empty_sessions(writer)
    if apply:
        require_writing(writer.workspace)
        consolidation.archive(writer, [session.key for session in empty], f"{ARCHIVED}stubs/")
    if as_json:
        say_json(
            [{"session": session.key, "source": f"session/{session.ledger['name']}"} for session in empty]
        )
        return
    for session in empty:
        say(f"{public_id(session.key)} · session/{session.ledger['name']}")
    kept = writer.with_index(lambda index: index.count("session"))
    say(f"[prune] mode={'apply' if apply else 'dry-run'} stubs={len(empty)} substantive_kept={kept}")
