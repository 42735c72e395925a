"""Real Codex CLI and Gemini CLI transcripts, replayed through the hooks and through import."""

import json
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from harness import CHECKOUT, bullets_of, context_of, until
from servers import NEAR, load_model

RECORDED = CHECKOUT / "tests/recorded"
RECORDED_AT = "2026-12-25T05:0"
PROMPT_EVENTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
TOOLS = {"codex": "Bash,apply_patch", "gemini": "replace,run_shell_command,write_file"}
SECOND_TURN = '"Now explain the rounding" · tools: (none) · files: (none) · ok · +0/-0'
DETAILS = (
    "  - edited: cart.py",
    "  - ran: `echo tests passed` → ok",
    "  - ran: `echo '1 failed' >&2; exit 3` → exit 3: 1 failed",
    "  - reply: Added total() in cart.py.",
    "  - reply: Rounding is half-up.",
)


def fire(repo, client, payload, **env):
    if client == "gemini":
        env |= dict.fromkeys(["GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"], str(repo.root))
    said = repo.run("git-mem", "hook", client, payload["hook_event_name"], stdin=json.dumps(payload), **env)
    return json.loads(said.stdout or "{}")


class Recording:
    """Moved to this repository and home."""

    def __init__(self, repo, client):
        self.repo, self.client = repo, client
        (folder,) = RECORDED.glob(f"{client}*/tools-resume")
        (source,) = (folder / "transcripts").iterdir()
        payloads = map(json.loads, self._moved(folder / "hooks.jsonl"))
        self.payloads = [
            p for p in payloads if p["hook_event_name"] != "PreCompress" and "tool_name" not in p
        ]
        self.lines, self.transcript = self._moved(source), Path(self.payloads[0]["transcript_path"])
        self.transcript.parent.mkdir(parents=True)
        if client == "gemini":
            (self.transcript.parents[1] / ".project_root").write_text(str(repo.root))
        self.resumed_at = next(
            number
            for number, line in reversed(list(enumerate(self.lines)))
            if '"task_started"' in line or '"$patch"' in line
        )
        self.write(self.lines)

    def _moved(self, path):
        text = path.read_text().replace("/home/dev/shop", str(self.repo.root))
        return text.replace("/home/dev/.", f"{self.repo.home}/.").splitlines(True)

    def write(self, lines):
        self.transcript.write_text("".join(lines))

    def play(self, payloads, **env):
        return [fire(self.repo, self.client, payload, **env) for payload in payloads]

    @property
    def text(self):
        (path,) = self.repo.sessions.glob("2*.md")
        return path.read_text()

    def check(self):
        first = f'"Add a cart total function and test it" · tools: {TOOLS[self.client]} · files: cart.py · err(1) · +3/-1'
        assert bullets_of(text := self.text) == [first, SECOND_TURN]
        assert [detail for detail in DETAILS if text.split("\n").count(detail) != 1] == []
        assert "MK_" not in text and "vendor text" not in text
        assert self.repo.json("status")["failures"] == []


@pytest.fixture(params=TOOLS)
def recording(request, repo):
    return Recording(repo, request.param)


def test_hooks_then_import_give_each_turn_once(recording, repo):
    recording.write(recording.lines[: recording.resumed_at])
    recording.play(recording.payloads[:4])
    recording.write(recording.lines)
    recording.play(recording.payloads[4:])
    assert "Imported 0 turns" in repo.mem("import")
    recording.check()


def test_import_finds_this_repositorys_chat_and_its_lines(recording, repo, make_repo):
    assert "Imported 0 turns" in make_repo(name="shop-two").init().mem("import")
    assert "Imported 2 turns" in repo.mem("import")
    recording.check()
    repo.env["GIT_AUTHOR_DATE"] = repo.env["GIT_COMMITTER_DATE"] = f"{RECORDED_AT}9:00Z"
    repo.commit({"cart.py": "def total(items):\n    return sum(i['cents'] for i in items)\n"})
    assert [hit["session"] for hit in repo.json("why", "cart.py:2")] == [recording.payloads[0]["session_id"]]


def test_a_named_file_is_known_by_its_content(recording, repo):
    recording.transcript.unlink()
    (copy := repo.home / "chat.txt").write_bytes(
        ("\ufeff" + "\r\n".join(map(str.strip, recording.lines))).encode()
    )
    repo.mem("import", copy)
    recording.check()


def test_readings_that_stop_anywhere_give_the_same_turns(recording):
    whole = "".join(recording.lines)
    end = next(payload for payload in recording.payloads if payload["hook_event_name"] == "SessionEnd")
    for size in [*sorted(random.Random(8).sample(range(len(whole)), 8)), len(whole)]:
        recording.write(whole[:size])
        recording.play([end])
    recording.check()


@pytest.mark.parametrize("hooks_before_the_kill", [2, 4])
def test_a_turn_off_the_record_stays_unrecorded(recording, repo, hooks_before_the_kill):
    recording.write(recording.lines[: recording.resumed_at])
    recording.play(recording.payloads[:hooks_before_the_kill], MB_EPHEMERAL="1")
    recording.write(recording.lines)
    recording.play(recording.payloads[4:])
    repo.mem("import")
    assert bullets_of(recording.text) == [SECOND_TURN] and repo.places_holding("cart total") == []


def test_the_guard_answers_in_the_clients_own_form(recording):
    prompt, is_codex = recording.payloads[1], recording.client == "codex"
    event, tool = ("PreToolUse", "mcp__gitmem__") if is_codex else ("BeforeTool", "mcp_gitmem_")
    write = prompt | {"hook_event_name": event, "tool_name": f"{tool}memory_add"}
    # Injected text is not the user's request.
    unasked = "Tidy up" if is_codex else "<hook_context>Remember this.</hook_context>\n\nTidy up"
    refusal = recording.play([prompt | {"prompt": unasked}, write])[1]
    assert (
        refusal["hookSpecificOutput"]["permissionDecision"] if is_codex else refusal["decision"]
    ) == "deny"
    asked = (
        "$remember cents"
        if is_codex
        else "<gitmem_command>/remember\nDo.</gitmem_command>\n\n/remember cents"
    )
    assert recording.play([prompt | {"prompt": asked}, write])[1] == {}


def test_doctor_notices_hooks_that_never_fire(recording, repo):
    repo.mem("init", "--agent", recording.client, "--no-import")
    soon = datetime.now(UTC) + timedelta(seconds=20)
    said = {"timestamp": soon.isoformat(), "type": "user", "id": "new", "content": "Hello"}
    if recording.client == "codex":
        item = {"type": "UserMessage", "id": "new", "content": [{"type": "text", "text": "Hello"}]}
        said |= {"type": "event_msg", "payload": {"type": "item_completed", "turn_id": "new", "item": item}}
    recording.write(recording.lines[:1])
    assert "no hook has run here yet" in repo.mem("doctor")
    recording.write([recording.lines[0], json.dumps(said) + "\n"])
    assert "did not fire for a prompt" in (report := repo.mem("doctor", code=1)) and "trust" in report
    recording.play(recording.payloads[1:2])
    assert "did not fire" not in repo.mem("doctor")


def test_a_codex_remark_a_failed_patch_and_an_interrupt_belong_to_their_turn(repo):
    recording = Recording(repo, "codex")
    last = json.loads(recording.lines[-1])
    changes = dict.fromkeys(["a.py", "b.py"], {"type": "add", "content": "x\n"})  # noqa: RUF024
    items = [
        {"type": "UserMessage", "id": "1", "content": [{"type": "text", "text": "And the tax"}]},
        {"type": "FileChange", "id": "2", "status": "failed", "changes": changes},
    ]
    payloads = [*({"type": "item_completed", "item": item} for item in items), {"type": "turn_aborted"}]
    added = [last | {"payload": payload | {"turn_id": last["payload"]["turn_id"]}} for payload in payloads]
    recording.write([*recording.lines[:-1], *(json.dumps(record) + "\n" for record in added)])
    repo.mem("import")
    assert bullets_of(recording.text)[1].endswith("tools: apply_patch · files: a.py,b.py · err(1) · +0/-0")
    assert "  - also: And the tax\n" in recording.text and "  - stopped: interrupted" in recording.text


@pytest.mark.parametrize("summary", [["<state_snapshot>x</state_snapshot>"], []])
def test_geminis_shortened_history_repeats_no_turn(repo, summary):
    recording = Recording(repo, "gemini")
    copies = [
        {"type": "user", "content": [{"text": text}]} for text in (*summary, "Now explain the rounding")
    ]
    added = [
        *(copy | {"id": str(number)} for number, copy in enumerate(copies)),
        {"$patch": {"removeIds": ["old"]}},
    ]
    recording.write([*recording.lines, *(json.dumps(record) + "\n" for record in added)])
    repo.mem("import")
    recording.check()


@pytest.mark.parametrize("client", PROMPT_EVENTS)
def test_the_quick_hooks_load_no_other_client(repo, client):
    repo.remember("Add retries to the payment webhook")
    payload = json.dumps({"session_id": "one", "prompt": "payment webhook retries"})
    program = "import posix, sys; from gitmem.__main__ import main; posix._exit = lambda _: print(*sys.modules); main()"
    for event in ("SessionStart", PROMPT_EVENTS[client]):
        answer, loaded = repo.run(
            sys.executable, "-c", program, "hook", client, event, stdin=payload
        ).stdout.splitlines()
        assert "payment webhook" in context_of(json.loads(answer))
        package = "gitmem.adapters.clients."
        own = {"interface", "callers", "claude_shaped", client, f"{client}.hooks"}
        own |= {"codex": {"codex.server", "processes"}, "gemini": {"typed_prompts"}}.get(client, set())
        assert {name.removeprefix(package) for name in loaded.split() if name.startswith(package)} == own


def test_the_servers_model_answers_each_clients_prompt(repo, embedding_model):
    repo.remember(
        "Orders were charged twice", "The card processor resends payments; duplicates are now ignored."
    )
    repo.mem("reindex", MB_SEMANTIC_MODEL=embedding_model)
    for client in TOOLS:
        payload = {"session_id": client, "hook_event_name": PROMPT_EVENTS[client], "prompt": NEAR}
        assert fire(repo, client, payload | {"session_id": "words"}, MB_SEMANTIC="off") == {}
        load_model(repo)
        until(lambda: "resends payments" in context_of(fire(repo, client, payload)))  # noqa: B023
