"""What a chat gets back after a compaction, and what it can then ask of its lost turns."""

import json

import pytest
from harness import context_of
from transcripts import GeminiChat

from gitmem.features.inject.recap_commands import commands
from gitmem.features.inject.recap_sentences import stated
from gitmem.stores.sessions.turns import REWOUND, Turn

TASK = "Add retries to the payment webhook. It must not charge an order twice."
REASON = "I chose exponential backoff because the provider bans clients that retry within a second."
LEDGER = "The invoice ledger holds amounts as integer cents in the column total_minor."
QUESTION = "How did we store amounts in the invoice ledger?"


def recap_of(text):
    return text.partition("# Earlier in This Chat")[2].partition("# Recent Sessions")[0]


def compact(chat, **metadata):
    record = {"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata}
    with chat.transcript.open("a") as stream:
        stream.write(json.dumps(record, separators=(",", ":")) + "\n")
    return chat.start("compact")


def test_a_chat_gets_back_its_own_work_even_from_the_turn_that_is_running(repo):
    repo.remember("Paint the header", "It is navy.")
    chat = repo.chat().user(TASK).write("retry.py", "ATTEMPTS = 5\n").reply(REASON).stop()
    chat.turn("Speed it up", "I tried a thread pool, but it deadlocked on the order lock.")
    chat.user("Check it").call("Bash", command="ls -la").result("retry.py")
    chat.call("Bash", command="docker compose up").result("Exit code 127\ndocker: not found", failed=True)
    chat.call("Bash", command="make check FAST=1").result("fine")
    chat.call("Bash", command=f"npm test && git commit -m '{'Retry the hook. ' * 20}'").result("fine")
    assert recap_of(chat.start("resume") + chat.start("compact", agent_id="subagent")) == ""
    text = compact(chat)
    introduction, _, lines = recap_of(text).partition("\n## ")
    assert lines.strip().splitlines() == [
        "The user said",
        f"> 1 · {TASK}",
        "## Decisions and reasons",
        f"> 1 · {REASON}",
        "## Dead ends",
        "> 2 · I tried a thread pool, but it deadlocked on the order lock.",
        "> 3 · `docker compose up` failed with exit 127: docker: not found",
        "## Commands that worked",
        "> 3 · `make check FAST=1`",
        "## Edited files",
        "> retry.py",
    ]
    assert "It is navy" in text
    assert "backoff" in repo.mem("show", introduction.split("whole turn as `")[1].split("TURN")[0] + "1")
    chat.reply("All checks pass.").stop()
    assert len(chat.bullets) == 3 and "All checks pass." in chat.text


def test_the_recap_obeys_the_controls_and_hand_edits(repo):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    repo.mem("config", "set", "redactSecrets", "false")
    chat = repo.chat().turn(
        f"Always deploy with {key} as the login. <private>Never tell Zanzibar.</private>", REASON
    )
    chat.turn("Never use tabs in templates.").turn("Never use walruses as mascots.")
    chat.user("Never use ostriches as mascots.").reply("Fine.")
    assert "ostrich" not in chat.start("compact", env={"MB_EPHEMERAL": "1"}) + chat.text
    chat.fire("Stop", env={"MB_EPHEMERAL": "1"}, prompt_id=chat.prompt_id)
    assert chat.start("compact", env={"MB_MEMORY_USE": "off"}) == ""
    repo.mem("forget", "--yes", "--id", f"{chat.id}:3")
    chat.hand_edit("use tabs", "use spaces")
    text = recap_of(chat.start("compact"))
    assert "Always deploy with" in text and "Never use spaces" in text
    assert not any(word in text for word in (key, "Zanzibar", "walrus", "tabs", "ostrich"))
    repo.mem("forget", "--yes", "--id", chat.id)
    assert recap_of(chat.start("compact")) == ""


def test_a_long_chat_keeps_its_first_reason_and_stays_within_the_cap(repo):
    for _ in range(3):
        repo.remember("Другая задача " * 20, "Другой ответ на неё. " * 20)
    chat = repo.chat().user(TASK).reply(REASON)
    for number in range(320):
        chat.user(f"Module m{number} must stay 🎉 small.")
        if number > 280:
            chat.write(f"module_{number}.py", "A = 1\n")
        chat.reply(f"I chose table t{number} because it has the column c{number} 🎉.")
    text = compact(chat)
    assert REASON in text and "charge an order twice" in text and "t319" in text and "_319.py" in text
    assert len(text.encode()) <= 5200


def test_a_lost_turn_answers_a_question_once_and_a_kept_one_never(repo):
    chat = repo.chat().turn("Design the invoice ledger", LEDGER).turn(TASK, REASON)
    chat.turn("Name the export file", "The nightly export is called shipments.parquet.")
    assert chat.ask(QUESTION) == ""
    kept = json.loads(chat.transcript.read_text().splitlines()[-1])["uuid"]
    chat.transcript.write_text(chat.transcript.read_text().replace(f'"uuid": "{kept}"', f'"uuid":"{kept}"'))
    compact(chat, preservedSegment={"headUuid": kept})
    chat.turn("Pick a queue for refund emails", "Refund emails go through the outbox table.")
    for prompt in ("ok, go on", "add a test for the invoice ledger amounts", "does it store amounts in the ledger?",
                   "What did we call the nightly export?", "Which queue did we pick for refund emails?",
                   "Why did we drop the Kafka consumer?", "what did you do?", "how about integer cents in the invoice ledger?",
                   "did we miss this invoice ledger?"):  # fmt: skip
        assert chat.ask(prompt) == "", prompt
    assert chat.ask(QUESTION, env={"MB_SEMANTIC_TOPK": "0"}) == ""
    text = chat.ask(QUESTION)
    assert "integer cents" in text and ":1 · " in text and chat.ask(QUESTION) == ""
    assert "provider bans" in chat.ask("Remind me why we chose exponential backoff")
    compact(chat)
    assert "integer cents" in chat.ask(QUESTION)
    assert "outbox" in chat.ask("Which queue did we pick for refund emails?")
    assert repo.found("invoice ledger") == [chat.id]


def test_a_reversed_decision_is_a_dead_end_and_so_is_a_rewound_turn(repo):
    chat = repo.chat().turn("Pick a store for carts", "We will use Redis because carts expire by themselves.")
    chat.turn("Redis is out. We will use Postgres instead.", "Carts are in Postgres.")
    chat.turn("Shard the carts by country", "Sharded.")
    chat.hand_edit("- reply: Sharded.", "- reply: Sharded.\n  - " + ": ".join(REWOUND))
    standing, _, dead = recap_of(compact(chat)).partition("## Dead ends")
    assert "use Postgres" in standing and "use Redis" not in standing and "Shard" not in standing
    assert "themselves. Reversed in turn 2: Redis is out" in dead and 'rewound "Shard the carts' in dead
    assert "Postgres" in chat.ask("Why did we say that carts expire by themselves?")


def test_gemini_gets_its_recap_and_its_facts_with_the_next_prompt(repo):
    def ask():
        payload = {
            "session_id": chat.id,
            "transcript_path": str(chat.path),
            "cwd": str(repo.root),
            "prompt": "go on",
        }
        said = repo.run("git-mem", "hook", "gemini", "BeforeAgent", stdin=json.dumps(payload)).stdout
        return context_of(json.loads(said or "{}"))

    repo.pin("Walruses eat clams")
    chat = GeminiChat(repo)
    assert "clams" in ask()
    chat.user(TASK)
    chat.call(
        "run_shell_command", {"command": "cat prompt.txt"}, "<state_snapshot>An example</state_snapshot>"
    )
    chat.reply(REASON)
    chat.fire("AfterAgent")
    assert ask() == ""
    for summary in ("Retries", "More retries"):
        chat.user(f"<state_snapshot>{summary}</state_snapshot>")
        text = ask()
        assert REASON in text and "clams" in text and ask() == ""


def turn(request="Go on", **details):
    made = Turn("10:00", request)
    made.details = [(label, text) for label, texts in details.items() for text in texts]
    return made


@pytest.mark.parametrize(
    ("asked", "reply", "expected"),
    [
        ("Fix the parser. Don't touch the public API.", "Done.", ["Don't touch the public API."]),
        ("I don't know. Should we never cache it? Don't commit yet.", "Done.", []),
        ("Go on", "We went with SQLite. Postgres needs a server that CI lacks.", None),
        ("Go on", "The cache is keyed by path. This avoids a second walk of the tree, so we keep it.", None),
        ("Go on", "We could use Redis because it is fast. Let me check the tests because they fail.", []),
        ("Colour should be on.", "I changed colour from on to off because logs are piped.", None),
        ("Go on", "The new setting is picked up at start. I cherry-picked the fix, and CI picked it up.", []),
        ("Go on", "I picked SQLite for the job queue.", None),
        ("Go on", "The type is defined in store.go with two fields.", []),
        ("Go on", "I reverted the batching change, since it made no difference.", None),
    ],
)
def test_which_sentences_are_kept(asked, reply, expected):
    lines = stated([(1, turn()), (2, turn(asked, reply=[reply]))])
    assert [line.text for line in lines] == ([reply] if expected is None else expected)


def test_a_command_worked_only_if_its_own_last_exit_code_says_so():
    ran = ["`cd web && npm run build` → ok", "`pytest -x` → ok", "`pytest -x` → exit 1: 1 failed", "`make || true` → ok",
           "`cargo test 2>&1 | tail -5` → ok", "`cargo test | tail -9` → ok", "`git status && cat a` → ok",
           "`tox` → no result", "`grep x y` → exit 1"]  # fmt: skip
    assert [line.text for line in commands([(1, turn(ran=ran))])] == [
        "`cargo test` (exit code not seen)",
        "`cd web && npm run build`",
    ]
