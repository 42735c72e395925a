"""The commands `conflicts`, `consolidate`, `prune` and `drift`."""

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.models import calls
from gitmem.apps.cli.commit import say_commit
from gitmem.apps.cli.common import bank_workspace, current_workspace, require_reading, require_writing
from gitmem.apps.cli.terminal import json_option, say, say_all, say_json, warn
from gitmem.base.errors import ModelError
from gitmem.base.layout import COPIES, NOTES
from gitmem.base.settings import AUTO_COMMIT, CONFLICTS_MAX_CANDIDATES, CONSOLIDATE_DAYS
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork import conflicts as finder
from gitmem.features.bankwork import consolidation
from gitmem.features.bankwork.bank_commit import commit_bank
from gitmem.features.forget.pending import reconciled
from gitmem.stores.bank.drift.checks import run_checks
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.session import ARCHIVED

SHOWN_CONFLICTS = 100
apply_option = click.option("--apply", is_flag=True, help="Do it. Without this, nothing is written.")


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
    markers = {c: finder.suggested_marker(c) for c, verdict in verdicts.items() if verdict == "CONFIRMED"}
    if as_json:
        say_json([_as_json(c) | {"verdict": verdicts.get(c), "suggestion": markers.get(c)} for c in found])
        return
    for conflict in found[:SHOWN_CONFLICTS]:
        verdict = f" {verdicts[conflict]}" if conflict in verdicts else ""
        say(f'  - [overlap {conflict.overlap:.3f} | marker "{conflict.marker}"]{verdict}')
        for claim in (conflict.older, conflict.newer):
            say(f"    {claim.label} (line {claim.line})" if claim.heading else f"    {claim.label}")
        if marker := markers.get(conflict):
            say(f"    Add to {conflict.older.label}: {marker}")
    total = count(len(found), "possible conflict")
    if len(found) > SHOWN_CONFLICTS:
        total += f"; the first {SHOWN_CONFLICTS} are shown, and --json has all"
    click.echo(total, err=True)


@click.command()
@apply_option
@click.option("--days", type=click.IntRange(0, 100_000), metavar="N", help="Sessions older than this (30).")
@json_option
def consolidate(apply: bool, days: int | None, as_json: bool) -> None:
    """Fold old sessions on one subject into a note.

    The sessions move to session/archive/, where recall still finds them, and their stubs to
    progress-archive.md. It calls no model.

    Example: git mem consolidate --days 60 --apply
    """
    writer = reconciled(require_reading(current_workspace()).require_bank())
    days = writer.workspace.settings[CONSOLIDATE_DAYS] if days is None else days
    clusters = consolidation.plan(writer, days)
    if apply:
        require_writing(writer.workspace)
        consolidation.apply(writer, clusters)
    commits = apply and writer.workspace.settings[AUTO_COMMIT]
    outcome = commit_bank(writer.workspace, "chore(mb): consolidate old sessions") if commits else None
    fresh = [cluster for cluster in clusters if cluster.stem]
    if as_json:
        say_json([{"path": f"{NOTES}/{c.stem}.md", "text": c.note, "sessions": c.keys} for c in fresh])
        return
    for cluster in fresh:
        say(f"=== {NOTES}/{cluster.stem}.md ===", bold=True)
        say(cluster.note)
    notes, sessions = count(len(fresh), "note"), count(sum(len(c.keys) for c in clusters), "session")
    if not clusters:
        say("Nothing to consolidate")
    elif apply:
        say(f"Wrote {notes} and archived {sessions}")
    else:
        say(f"--apply would write {notes} and archive {sessions}")
    if outcome:
        say_commit(outcome)


@click.command()
@apply_option
@json_option
def prune(apply: bool, as_json: bool) -> None:
    """Move sessions with no content to session/archive/stubs/.

    gitmem records no such sessions; Memory Bank did.

    Example: git mem prune --apply
    """
    writer = reconciled(require_reading(current_workspace()).require_bank())
    empty = consolidation.empty_sessions(writer)
    if apply:
        require_writing(writer.workspace)
        consolidation.archive(writer, [session.key for session in empty], f"{ARCHIVED}stubs/")
    sources = {session.key: f"{COPIES}/{session.ledger['name']}" for session in empty}
    if as_json:
        say_json([{"session": key, "source": source} for key, source in sources.items()])
        return
    say_all(f"{public_id(key)} · {source}" for key, source in sources.items())
    kept = writer.with_index(lambda index: index.count("session"))
    say(f"[prune] mode={'apply' if apply else 'dry-run'} stubs={len(empty)} substantive_kept={kept}")


@click.command()
@json_option
@click.pass_context
def drift(context: click.Context, as_json: bool) -> None:
    """Find where the bank no longer matches the repository.

    Each check's result goes to stdout, and its findings, with file and line, to stderr. It changes
    nothing, and exits 1 if any check finds drift.

    Example: git mem drift
    """
    results = run_checks(require_reading(find_workspace()).require_bank())
    warnings = sum(bool(result.findings) for result in results)
    if as_json:
        checks = [r._asdict() | {"findings": [finding._asdict() for finding in r.findings]} for r in results]
        say_json({"warnings": warnings, "checks": checks})
    else:
        for name, status, findings, reason in results:
            say(f"drift_check_{name}={status}")
            if reason:
                click.echo(f"[drift:{name} skipped] {reason}", err=True)
            for file, line, message in findings:
                click.echo(f"[drift:{name}] {file}:{line}: {message}", err=True)
        say(f"drift_warnings={warnings}")
    context.exit(1 if warnings else 0)
