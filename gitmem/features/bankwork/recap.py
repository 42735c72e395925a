"""Turning a session's progress stub into a real entry."""

import re

from gitmem.adapters.git.operations import require_no_operation
from gitmem.adapters.models import calls
from gitmem.base.errors import GitmemError, ModelError
from gitmem.base.text import local_date, one_line
from gitmem.features.bankwork.deferred import bank_lock, write_deferred
from gitmem.features.summaries.summaries import LOG_IS_DATA, distilled_log
from gitmem.stores.bank.progress import Progress, session_entry
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.digest import EXTRACT_MARK, extract
from gitmem.stores.sessions.documents import parts_of, started
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import HEADINGS, conforming, items_under, needs_summary

MAX_BULLETS = 12
_INSTRUCTIONS = f"""\
Write the entry for a project's progress log from this record of a developer's chat with a coding agent.
{LOG_IS_DATA}
Reply with two to six Markdown bullets and nothing else: what was done, what was decided, what is next.
"""
_FORM = r"(?m)^ *(?:[-*+•]|\d+[.)]) "  # a bullet


def as_bullets(text: str) -> list[str]:
    """Return each line as a bullet, so that no text can start a progress entry of its own."""
    lines = (line for line in text.splitlines() if not re.match(r"\s*(#+ |```|$)", line))
    return [f"- {one_line(re.sub(r'^ *([-*+] +)?', '', line))}" for line in lines][:MAX_BULLETS]


def plain_account(session: Session) -> list[str]:
    """Return bullets on what a session did, from its summary or else its log. No model is called."""
    text = session.text.public()
    if not needs_summary(text):
        if not conforming(text.summary):
            return as_bullets(text.summary)
        labels = zip(("", "Decided: ", "Open: "), HEADINGS, strict=False)
        items = [label + item for label, heading in labels for item in items_under(text.summary, heading)]
        return as_bullets("\n".join(items))
    return [*extract([part for part, _ in parts_of(session, text) if part.request]), f"- {EXTRACT_MARK}"]


def _account(writer: Writer, session: Session) -> list[str]:
    if not calls.has_model(writer.workspace):
        return plain_account(session)
    text = session.text.public()
    record = distilled_log(writer.workspace, text) if needs_summary(text) else text.summary
    if bullets := as_bullets(calls.ask(writer.workspace, "haiku", _INSTRUCTIONS, record, _FORM)):
        return bullets
    raise ModelError("the model's recap was empty; run this again")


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
        if session.ledger["progress"] != "owed":
            raise GitmemError(
                f"session {key[:8]} has no stub in progress.md; only one that ended unaccounted has"
            )
    require_no_operation(worktree)  # before the model is paid for an answer
    footer = f"*Recap of the auto-captured session {key[:8]}.*"
    lines = session_entry(f"Recap {local_date(started(session))}", key, [*_account(writer, session), footer])
    with bank_lock(writer.workspace):
        write_deferred(writer, [key])
        progress = Progress(worktree)
        if not (stub := progress.stub_of(key)):
            raise GitmemError("the stub left progress.md while the recap was written; nothing was replaced")
        progress.replace(stub, lines)
        progress.save()
    with writer.editing(key) as session:
        if session:
            session.text.fields["recapped"] = "true"
    snapshot.save(writer.workspace)
    return lines
