"""Turning a session's progress stub into a real entry."""

from gitmem.adapters.git.operations import require_no_operation
from gitmem.adapters.models import calls
from gitmem.base.errors import GitmemError, ModelError
from gitmem.base.text import local_date
from gitmem.features.bankwork.account import Account, as_bullets
from gitmem.features.bankwork.deferred import bank_lock, write_deferred
from gitmem.features.provenance.linking import update_if_free
from gitmem.features.summaries.summaries import FOR_THE_TEAM, LOG_IS_DATA, distilled_log
from gitmem.stores.bank.progress import Progress, session_entry
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.session import OWED, SKIPPED, WRITTEN, Session
from gitmem.stores.sessions.summary import needs_summary

_INSTRUCTIONS = f"""\
Write the entry for a project's progress log from this record of a developer's chat with a coding agent.
{LOG_IS_DATA}
{FOR_THE_TEAM}
Reply with two to six Markdown bullets and nothing else: what was done, what was decided, what is next.
"""
_FORM = r"(?m)^ *(?:[-*+•]|\d+[.)]) "  # a bullet


def _bullets(writer: Writer, session: Session) -> list[str]:
    workspace, text = writer.workspace, session.text.public()
    account = Account(workspace, session)
    if calls.has_model(workspace):
        record = distilled_log(workspace, text) if needs_summary(text) else text.summary
        answer = calls.ask(workspace, "haiku", _INSTRUCTIONS, record, _FORM)
        if not as_bullets(answer):
            raise ModelError("the model's recap was empty; run this again")
        if bullets := as_bullets(account.without_quotations(answer)):
            return bullets
    update_if_free(writer)
    return account.bullets


def recap(writer: Writer, key: str) -> list[str]:
    """Replace the stub, and return the new entry's lines. Return none if it was already replaced."""
    worktree, session = writer.workspace.worktree, writer.load(key, expected=True)
    assert session, "the index has just resolved it"
    progress = Progress(worktree).require()
    entries = progress.about(key)
    if not progress.stub_of(key):
        has_recap = any(entry.lines[0].startswith("### Recap") for entry in entries)
        if has_recap or session.text.fields.get("recapped") == "true":
            return []
        if entries:
            where = f"{progress.file.path}:{entries[0].start + 1}"
            raise GitmemError(f"{where} is a real entry, which recap never replaces")
        if session.ledger["progress"] not in (OWED, SKIPPED):
            raise GitmemError(
                f"session {key[:8]} has no stub in progress.md; only one that ended unaccounted has"
            )
    require_no_operation(worktree)  # before the model is paid for an answer
    footer = f"*Recap of the auto-captured session {key[:8]}.*"
    lines = session_entry(f"Recap {local_date(started(session))}", key, [*_bullets(writer, session), footer])
    with bank_lock(writer.workspace):
        now = Progress(worktree)
        if stub := now.stub_of(key):
            now.replace(stub, lines)
        elif entries or now.about(key):
            raise GitmemError("its entry in progress.md changed while the recap was written; run this again")
        else:
            now.add(local_date(started(session)), lines)
        now.save()
        with writer.editing(key) as recapped:
            if recapped:
                recapped.ledger["progress"], recapped.text.fields["recapped"] = WRITTEN, "true"
        write_deferred(writer, [key])
    snapshot.save(writer.workspace)
    return lines
