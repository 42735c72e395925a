"""What gitmem does at each moment of a chat. Each moment imports only what it needs."""

import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from gitmem.adapters.clients.interface import HookCall, Moment, wait_until
from gitmem.base import files, layout
from gitmem.base.errors import BusyError, GitmemError
from gitmem.base.paths import data_home
from gitmem.base.records import Chat
from gitmem.base.settings import AUTO_CAPTURE, SERVER, SUBAGENT_MEMORY
from gitmem.base.workspace import Location, Workspace
from gitmem.features.inject.already_given import AlreadyGiven, Compaction
from gitmem.features.remember import write_guard
from gitmem.stores.curated import sharing
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.ids import session_key

_OWN_COMMANDS = ("/mb ", "/gitmem:", "/remember", "/forget")
AFTER_A_TURN = (Moment.STOP, Moment.FAILURE, Moment.END)
_LONG_SESSION_BYTES = 256 * 1024  # rewriting a longer one would keep the user waiting
_WATCHED = (Moment.START, Moment.PROMPT, Moment.STOP)  # when a client shows the user a notice


class Handler:
    """Handles one hook call."""

    def __init__(self, location: Location, call: HookCall, notice: str) -> None:
        self.location, self.call = location, call
        self.chat = Chat(call.client(), session_key(call.session), call.transcript)
        # A notice is for the user, whereas context is for the model.
        self._notice = notice if location.workspace and location.workspace.enabled else ""
        self._context = ""
        self._records: list[AlreadyGiven] = []
        self._told: list[str] = []  # the ids of the learned facts that the notice covers
        self.left_to_do: list[Callable[[], None]] = []  # once the client has its answer

    def handle(self, failed: Callable[[Exception], None]) -> dict[str, object]:
        """Return the answer in the client's spelling. A fault in facts or sessions spares the other."""
        if not self.call.moment:
            return {}
        if not self.call.session:
            raise GitmemError("the hook's input has no session id")
        if self.call.moment == Moment.BEFORE_TOOL:
            return self.call.spell(denial=write_guard.denial(self.chat, self.call))
        contexts = []
        parts = {
            Moment.AFTER_TOOL: (self._tool_note,),
            Moment.SUBAGENT: (self._facts_for_subagent, self._pitfalls_for_subagent),
        }
        for handle_part in parts.get(self.call.moment, (self._curated, self._sessions, self._announce)):
            try:
                contexts.append(handle_part())
            except Exception as error:
                failed(error)
        self._context = "\n\n".join(filter(None, contexts))
        return self.call.spell(self._context, self._notice)

    def delivered(self) -> None:
        for record in self._records:
            record.save()
        workspace = self.location.workspace
        if self._context and workspace and workspace.enabled and workspace.settings.captures:
            from gitmem.stores.sessions.told import note_told

            note_told(workspace, self.chat.id, str(self.call.moment), bool(self.call.subagent), self._context)
        if self._told and self.location.workspace:
            from gitmem.features.remember.announcing import mark_told

            mark_told(self.location.workspace, self._told)

    def _announce(self) -> str:
        """Add what was learned to the user's notice. The model gets no context from it."""
        workspace = self.location.workspace
        is_watched = self.call.moment in _WATCHED and self.call.SHOWS_NOTICES
        if not (is_watched and workspace and workspace.settings.captures):
            return ""
        if workspace.enabled and (untold := files.names_in(workspace.state / layout.UNTOLD)):
            from gitmem.features.remember.announcing import announcement

            self._notice = "\n".join(filter(None, (self._notice, announcement(workspace, untold))))
            self._told = untold
        return ""

    def _tool_note(self) -> str:
        workspace, call = self.location.workspace, self.call
        if not (workspace and workspace.enabled):
            return ""
        if call.has_outcome and workspace.settings.captures:
            call.keep_outcome()
        from gitmem.features.tool_notes.notes import note_for

        return note_for(workspace, self.chat, call)

    def _facts_for_subagent(self) -> str:
        if not (self._gives_facts and self.location.settings[SUBAGENT_MEMORY]):
            return ""
        from gitmem.features.inject.facts_context import whole_overview

        of_parent = AlreadyGiven(
            data_home() / layout.GIVEN_FACTS, self.chat, self.location.settings, self.call.text_in_context
        )
        return whole_overview(self.location, of_parent, self.call)

    def _pitfalls_for_subagent(self) -> str:
        workspace, settings = self.location.workspace, self.location.settings
        if not (workspace and workspace.enabled and settings.injects and settings[SUBAGENT_MEMORY]):
            return ""
        from gitmem.features.inject.pitfalls_context import pitfalls_context

        return pitfalls_context(workspace).rstrip()

    @property
    def _gives_facts(self) -> bool:
        location = self.location
        is_uninstalled = location.clone and not location.clone.enabled
        return location.settings.injects and not is_uninstalled and (data_home() / layout.MEMORIES).is_dir()

    def _given(self, folder: Path) -> AlreadyGiven:
        self._records.append(
            AlreadyGiven(folder, self.chat, self.location.settings, self.call.text_in_context)
        )
        return self._records[-1]

    @cached_property
    def _given_sessions(self) -> AlreadyGiven:
        assert self.location.workspace
        return self._given(self.location.workspace.state / layout.GIVEN_SESSIONS)

    @cached_property
    def _untold_compaction(self) -> str:
        """The name of a compaction that ran no hook, at the first prompt after it. Else it is empty."""
        workspace = self.location.workspace
        if self.call.moment != Moment.PROMPT or not (workspace and workspace.enabled):
            return ""
        name = self.call.last_compaction() if workspace.settings.captures else ""
        return name if name and name != self._given_sessions.compaction.name else ""

    def _curated(self) -> str:
        location, call = self.location, self.call
        if call.moment == Moment.PROMPT:
            write_guard.note_prompt(location.settings, self.chat, call.prompt)
        elif call.moment != Moment.START:
            write_guard.close_turn(self.chat)
            return ""
        if call.starts_meanwhile or not self._gives_facts:
            return ""
        from gitmem.features.inject.facts_context import overview

        given = self._given(data_home() / layout.GIVEN_FACTS)
        return overview(
            location, given, call, starting=call.moment == Moment.START or bool(self._untold_compaction)
        )

    def _sessions(self) -> str:
        workspace, chat, call = self.location.workspace, self.chat, self.call
        if not workspace:
            return ""
        if call.moment == Moment.STOP and (workspace.enabled or not workspace.settings.captures):
            wait_until(call.is_turn_written)  # what comes later still is left to the chat's next hook
        if not workspace.settings.captures:
            _keep_off_record(workspace, chat, call)  # even before `init`, which may come later
        if not workspace.enabled:
            return ""
        if workspace.settings.captures:
            OpenChats(workspace).mark_open(chat, call.moment == Moment.END, call.SHARES_TRANSCRIPT)
            sharing.note_use(workspace)
            if call.moment != Moment.PROMPT:
                from gitmem.stores import clones

                clones.note_use(workspace)
            if workspace.settings[SERVER] and call.moment in (Moment.START, Moment.PROMPT):
                from gitmem.features.server import lifecycle

                lifecycle.note_use(workspace)
        if call.moment == Moment.START:
            recap = self._after_compaction(workspace) if call.compacted else ""
            return _start(workspace, chat, recap, self.left_to_do)
        if call.moment == Moment.PROMPT:
            from gitmem.features.capture.baselines import begin_baseline

            self.left_to_do += [begin_baseline(workspace)] if workspace.settings.captures else []
            recap = self._after_compaction(workspace) if self._untold_compaction else ""
            return "\n\n".join(filter(None, (recap, self._prompt(workspace))))
        if not workspace.settings.captures:
            return ""
        if call.moment == Moment.END:
            _queue_end(workspace, chat)
        from gitmem.apps.hooks.staleness import Nudge

        nudge = Nudge(workspace, "turn") if call.moment == Moment.STOP else None
        self._record_now_or_later(workspace)
        self._notice = nudge.text() if nudge else self._notice
        return ""

    def _record_now_or_later(self, workspace: Workspace) -> None:
        """Store the turn now, and index it later. In a long session, both wait: the chat is marked unread."""
        from gitmem.stores.sessions.store import Store

        stamp = files.stamp(Store(workspace).path(self.chat.id))
        record = partial(_record, workspace, self.chat, self.call)
        if files.size_at(stamp) > _LONG_SESSION_BYTES:
            self.left_to_do.append(partial(record, transcript_stamp=files.stamp(self.chat.transcript)))
        else:
            record(self.left_to_do)

    def _after_compaction(self, workspace: Workspace) -> str:
        """Note which turns the chat has lost, and return what it should get back of them."""
        from gitmem.features.inject.recap import recap
        from gitmem.stores.sessions.store import Store

        given, name = self._given_sessions, self._untold_compaction
        given.start_after(Compaction(0, name))  # this much holds even if the rest fails
        if workspace.settings.captures and self.call.compacted:
            _record(workspace, self.chat, self.call)  # it may have come in the middle of a turn
        if not (session := Store(workspace).load(self.chat.id)):
            return ""
        given.start_after(Compaction(session.ledger["last_number"], name))
        return recap(workspace, self.chat.id) if workspace.settings.injects else ""

    def _prompt(self, workspace: Workspace) -> str:
        prompt = self.call.prompt
        if not (workspace.settings.injects and prompt) or prompt.startswith(_OWN_COMMANDS):
            return ""
        from gitmem.features.inject.past_context import prompt_context

        meaning = None
        if _has_vectors(workspace):
            from gitmem.features.semantic.model_calls import meaning_for_prompt

            meaning = meaning_for_prompt(workspace)
        return prompt_context(workspace, self._given_sessions, prompt, meaning, self.call.since_compaction)


def _has_vectors(workspace: Workspace) -> bool:
    return (workspace.state / layout.MODEL_CHOICE).exists()


def _take_up_missed_work(workspace: Workspace, chat: Chat) -> None:
    """Have the worker do what other chats' hooks left undone."""
    from gitmem.stores.sessions.marks import Marks

    queue = Queue(workspace)
    others = [opened for opened in OpenChats(workspace).all() if opened.chat.id != chat.id]
    if any(opened.unread or opened.idle or opened.ended for opened in others):
        queue.add(JobKind.SWEEP)
    if any(opened.idle for opened in others) or Marks(workspace, layout.UNSUMMARIZED).all():
        queue.add(JobKind.QUEUE_SUMMARIES)
    if Marks(workspace, layout.STALE).all():  # a Stop may have been killed before it indexed its turn
        queue.add(JobKind.RECONCILE)
    if queue.due():
        queue.wake()


def _start(workspace: Workspace, chat: Chat, recap: str, later: list[Callable[[], None]]) -> str:
    from gitmem.apps.hooks.staleness import Banner

    later.append(partial(_take_up_missed_work, workspace, chat))
    banner = Banner(workspace)  # git works while the rest is imported
    from gitmem.features.inject.start_context import start_context

    if _has_vectors(workspace):
        from gitmem.features.semantic.model_calls import start_loading

        start_loading(workspace)
    context = start_context(workspace, chat, recap, later) if workspace.settings.injects else ""
    return "\n".join(filter(None, (banner.text(), context)))


def _queue_end(workspace: Workspace, chat: Chat) -> None:
    """Queue the end of a chat before recording it, as a client may kill this hook after a second."""
    Queue(workspace).add(JobKind.END, chat.id)
    if workspace.settings[AUTO_CAPTURE] == "strict" and not workspace.worktree.bankless:
        warning = "gitmem: MB_AUTO_CAPTURE is strict, so only /mb done writes progress"
        print(warning, file=sys.stderr, flush=True)


def _record(
    workspace: Workspace, chat: Chat, call: HookCall, later: list[Callable[[], None]] | None = None,
    transcript_stamp: str = "",
) -> None:  # fmt: skip
    queue = Queue(workspace)
    from gitmem.features.capture.recording import record
    from gitmem.features.capture.session_update import LastWord
    from gitmem.stores.reconcile.writer import Writer

    try:
        reply = call.unwritten_reply() if call.moment == Moment.STOP else ""
        has_turn_ended = call.moment not in (Moment.START, Moment.END)
        last_word = LastWord(call.prompt_id, reply, transcript_stamp) if has_turn_ended else None
        writer = Writer(workspace, hurried=True, indexes_later=later is not None)
        if later is not None:
            later.append(writer.index_what_waits)
        record(writer, chat, last_word)
    except BusyError:
        queue.add(JobKind.CAPTURE, chat.id)
    finally:
        if queue.due():
            queue.wake()


def _keep_off_record(workspace: Workspace, chat: Chat, call: HookCall) -> None:
    from gitmem.stores.sessions.claims import Claims

    claims = Claims(workspace)
    if call.moment == Moment.PROMPT and call.prompt_id:
        claims.add_tombstone(call.prompt_id)
    elif call.moment in AFTER_A_TURN and not claims.has_tombstone(call.prompt_id):
        from gitmem.features.capture.recording import keep_turns_off_record

        keep_turns_off_record(workspace, chat)
