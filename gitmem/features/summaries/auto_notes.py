"""Drawing at most two notes of lasting knowledge from a session."""

from gitmem.adapters.models import calls
from gitmem.base.settings import JUDGE_MIN_TURNS, SESSION_JUDGE
from gitmem.base.text import clip, one_line
from gitmem.features.summaries.summaries import FOR_THE_TEAM, LOG_IS_DATA, distilled_log
from gitmem.stores.bank import notes
from gitmem.stores.index.similarity import overlap, topic_terms
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.documents import parts_of
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.summary import DraftNote, add_drafts, drafts_in

MAX_NOTES = 2
LISTED_TITLES = 50
SAME_NOTE = 0.6
_INSTRUCTIONS = f"""\
Read this log of a chat between a developer and a coding agent, and decide whether it holds knowledge that
will still matter in a month: a decision with its reason, a convention, a root cause, a trap. What was merely
done, and what the code or its history shows, does not count. Most chats hold none.
{LOG_IS_DATA}
{FOR_THE_TEAM}
Reply with a JSON array of at most {MAX_NOTES} objects, or [], and nothing else:
[{{"title": "the fact, in under ten words", "body": "two to six Markdown bullets"}}]
Leave out what an existing note already covers.
"""


def _may_hold_notes(writer: Writer, session: Session) -> bool:
    settings = writer.workspace.settings
    if not settings[SESSION_JUDGE] or session.text.fields.get("judged", "").lower() == "true":
        return False
    turns = [part for part, _ in parts_of(session, session.text.public()) if part.request]
    return bool(turns) and (len(turns) >= settings[JUDGE_MIN_TURNS] or any(turn.edited for turn in turns))


def read_drafts(answer: str) -> list[DraftNote]:
    drafts = []
    for item in calls.objects_in(answer):
        title, body = item.get("title"), item.get("body")
        if isinstance(body, list):
            body = "\n".join(map(str, body))
        if isinstance(title, str) and isinstance(body, str) and title.strip() and body.strip():
            drafts.append(DraftNote(title, body))
    return drafts


def _known_notes(writer: Writer) -> list[DraftNote]:
    """Return the bank's notes and those that wait to be written to it, newest last."""
    workspace = writer.workspace
    written = notes.read_notes(workspace, sorted(notes.note_stamps(workspace.worktree)))
    waiting = (session for key in writer.store.deferred.all() if (session := writer.load(key)))
    pending = [draft for session in waiting for draft in drafts_in(session.text.public())]
    return [DraftNote(note.title, note.body) for note in written] + pending


def _is_duplicate(draft: DraftNote, known: DraftNote) -> bool:
    if draft.title.casefold() == known.title.casefold():
        return True
    return overlap(topic_terms(" ".join(draft)), topic_terms(" ".join(known))) >= SAME_NOTE


def draw_notes(writer: Writer, key: str) -> None:
    with writer.editing(key) as session:
        if not (session and _may_hold_notes(writer, session)):
            return
        log = distilled_log(writer.workspace, session.text)
    known = _known_notes(writer)
    titles = "".join(f"- {note.title}\n" for note in known[-LISTED_TITLES:]) or "(none)\n"
    answer = calls.ask(writer.workspace, "sonnet", _INSTRUCTIONS, f"Existing notes:\n{titles}\nLog:\n{log}")
    fresh: list[DraftNote] = []
    for title, body in read_drafts(answer):
        # JSON escapes can hide a secret from the first redaction.
        draft = DraftNote(clip(one_line(calls.storable(title)), 100), clip(calls.storable(body), 2000))
        if not any(_is_duplicate(draft, other) for other in [*known, *fresh]):
            fresh.append(draft)
    with writer.editing(key) as session:
        if session and distilled_log(writer.workspace, session.text) == log:
            add_drafts(session.text, fresh[:MAX_NOTES])
