"""What `status` reports."""

from typing import Any

from gitmem.adapters.models.backends import backend_name
from gitmem.adapters.models.calls import usage
from gitmem.base import layout, log
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import age, count, parse_time, utc_time
from gitmem.base.workspace import Location
from gitmem.features.capture import backlog
from gitmem.features.capture.unread import UnreadTranscripts
from gitmem.features.remember import curation
from gitmem.features.semantic import model_choice
from gitmem.features.semantic.vector_cache import embedded_blocks
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import told
from gitmem.stores.sessions.chats import OpenChats


def controls(location: Location) -> dict[str, Any]:
    """Return the part of the status that is known outside a clone too: the switches and curated memory."""
    settings = location.settings
    return {
        "memory_use": settings.injects,
        "memory_generate": settings.learns,
        "memory_write": settings.may_write,
        "curated": curation.status(location),
    }


def _progress(done: int, total: int) -> dict[str, int] | None:
    return {"done": done, "total": total} if done < total else None


def status(writer: Writer) -> dict[str, Any]:
    workspace, settings = writer.workspace, writer.workspace.settings
    here = workspace.worktree.name
    sessions, team, in_bank = writer.with_index(
        lambda index: (index.count("session"), index.count("team"), index.stamps("note", here))
    )
    if (importing := _progress(*backlog.progress(workspace))) and workspace.enabled and settings.captures:
        backlog.keep_going(workspace)
        writer.queue.wake()  # or it would be reported as going on after its worker was killed
    notes = sum(key.startswith(f"{layout.NOTES}/") for key in in_bank)
    return {
        "enabled": workspace.enabled,
        "capture": workspace.enabled and settings.captures,
        "injection": workspace.enabled and settings.injects,
        "redaction": settings[REDACT_SECRETS],
        **controls(Location.of(workspace)),
        "semantic": not model_choice.why_off(workspace),
        "bank": None if workspace.worktree.bankless else str(workspace.worktree.bank),
        "store": str(workspace.state),
        "sessions": sessions,
        "team_sessions": team,
        "notes": notes,
        "open_chats": len(OpenChats(workspace).all()),
        "queued": len(writer.queue.jobs()),
        "queued_extractions": sum(job.kind == JobKind.LEARN for job in writer.queue.jobs()),
        "importing": importing,
        "embedding": None if model_choice.why_off(workspace) else _progress(*embedded_blocks(writer)),
        "deferred": len(writer.store.deferred.all()),
        "added_last_week": told.last_week(workspace),
        "model": {"backend": backend_name(settings)} | usage(workspace),
        "last_hooks": [
            {"client": hook.where, "event": hook.message, "when": utc_time(hook.when)}
            for hook in log.last_hooks(workspace)
        ],
        "unread_transcripts": [str(path) for path in UnreadTranscripts(workspace).all()],
        "failures": [
            {"where": failure.where, "message": failure.message, "when": utc_time(failure.when)}
            for failure in log.failures(workspace)
        ],
    }


def describe_counts(scope: dict[str, Any]) -> str:
    return f"{scope['pinned']} pinned, {scope['learned']} learned, {count(scope['candidates'], 'candidate')}"


def describe_scope(scope: dict[str, Any]) -> str:
    last = parse_time(scope["last_consolidation"])
    consolidated = f"consolidated {age(last)} ago" if last else "never consolidated"
    return f"{describe_counts(scope)}; {consolidated}"
