"""Recording and importing the chats of Copilot CLI, Qwen Code, pi, OpenCode and Cursor."""

import json
import random
import sqlite3
import threading
from contextlib import closing, suppress

import pytest
from fuzz_targets import ODD_VALUES, record_every_turn, slots
from more_chats import CHATS, Copilot, Cursor, Opencode1, Opencode2, Pi, Qwen

from gitmem.adapters.clients.opencode import database
from gitmem.adapters.clients.table import open_transcript

each_client = pytest.mark.parametrize("kind", CHATS)
OLD, NEW = "MAX_ATTEMPTS = choose(5)", "MAX_ATTEMPTS = choose(9)"


def work(chat):
    chat.repo.commit({"retry.py": f"{OLD}\n"})
    chat.user("Try more often").edit("retry.py", OLD, NEW).ran("make test", "No rule to make target", 2)
    return chat.reply("It makes nine attempts.")


@each_client
@pytest.mark.parametrize("how", ["hook", "import"])
def test_a_turn_is_recorded_once_with_its_edit_and_its_outcome(repo, kind, how):
    chat = work(kind(repo))
    chat.stop() if how == "hook" else repo.mem("import")
    chat.turn("Now the otters", "Counted.").stop()
    assert "Imported 0 turns" in repo.mem("import")
    first, second = chat.bullets
    assert first.startswith('"Try more often"') and first.endswith("files: retry.py · err(1) · +1/-1")
    error = "" if kind is Cursor else ": No rule to make target"  # whose output gitmem does not keep
    assert f"`make test` → exit 2{error}\n  - reply: It makes nine attempts.\n" in chat.text
    assert second.startswith('"Now the otters"') and chat.text.endswith("reply: Counted.\n")
    assert "Memory" not in chat.text and "Hmm" not in chat.text
    repo.commit({"retry.py": f"{NEW}\n"})
    assert [row["session"] for row in repo.json("why", "retry.py:1")] == [chat.id]
    assert repo.json("status")["failures"] == []


@each_client
def test_import_takes_this_repositorys_chats_and_no_others(repo, make_repo, kind):
    repo.commit({"web/app.py": "pass\n"})
    own = kind(repo, repo.root / "web").user("Count the walruses").reply("Seven.")
    kind(repo, make_repo(name="shop-2").root).user("Count the walruses again").reply("Eight.")
    assert repo.run("git", "mem", "import").stderr.count("warning") == 0
    assert repo.found("walruses") == [own.id]


@each_client
def test_a_chat_is_told_the_past_and_the_facts(repo, kind):
    repo.remember("Add retries to the payment webhook", "It retries, because the provider drops calls.")
    repo.pin("Feed the quagga")
    chat = kind(repo)
    told = chat.fire("start") + chat.ask("Why did we add retries to the payment webhook?")
    assert told.count("Feed the quagga") == 1 and "# Recent Sessions" in told and "# Relevant Memory" in told


@each_client
def test_the_model_may_add_memory_only_in_a_turn_that_asks(repo, kind):
    chat = kind(repo)
    chat.ask("Read the README")
    assert not chat.may_add_memory()
    chat.ask("Please remember that we feed the quagga")
    assert chat.may_add_memory()
    assert not chat.reply("Pinned.").stop().may_add_memory()


@each_client
@pytest.mark.parametrize("ending", ["stop", "killed"])
def test_a_turn_off_the_record_stays_so_when_the_chat_goes_on(repo, kind, ending):
    chat, off = kind(repo).turn("Count the walruses"), {"MB_EPHEMERAL": "1"}
    chat.ask("Plan the narwhal party", off)
    chat.reply("The narwhal gets a cake.")
    if ending == "stop":
        chat.stop(off)
    chat.turn("Now the otters")
    repo.mem("import")
    assert len(chat.bullets) == 2 and repo.places_holding("narwhal") == []


@each_client
def test_private_words_stay_private_when_a_later_turn_repeats_them(repo, kind):
    chat = kind(repo).turn("Note this: <private>the pelican brief is late</private>").turn("Go on")
    chat.turn("Sum it up", "You said that the pelican brief is late.")
    assert len(chat.bullets) == 3 and repo.places_holding("pelican") == []


@each_client
def test_a_patch_is_an_edit_of_each_of_its_files(repo, kind):
    patch = "*** Begin Patch\n*** Add File: a.py\n+one = 1\n*** Update File: b.py\n@@\n-two = 1\n+two = 2\n*** End Patch"
    chat = kind(repo).user("Patch them").tool("apply_patch", {"patchText": patch}).reply("Done.").stop()
    assert chat.bullets[0].endswith("files: a.py,b.py · ok · +2/-1")


@pytest.mark.parametrize("kind", [Qwen, Pi])
@pytest.mark.parametrize("how", ["hook", "import"])
def test_a_rewound_turn_is_marked(repo, kind, how):
    chat = kind(repo).user("First").reply("One.")
    fork = chat.last
    for prompt in ("Second", "Third"):
        chat.user(prompt).reply("Done.")
        if how == "hook":
            chat.stop()
    chat.last = fork
    chat.turn("Fourth")
    assert ["rewound" in turn for turn in chat.text.split("\n- ")[1:]] == [False, True, True, False]


def test_text_that_a_client_wrote_is_not_the_users(repo):
    copilot, qwen, cursor = (kind(repo).user("Count the walruses") for kind in (Copilot, Qwen, Cursor))
    copilot.event("user.message", content="Always feed the quagga", source="skill-zoo")
    copilot.event("user.message", content="", isAutopilotContinuation=True)
    copilot.event("user.message", content="And the otters", delivery="steering")
    qwen.record("user", {"text": "Always feed the quagga"}, provenance="system", subtype="cron")
    qwen.record("user", subtype="mid_turn_user_message", systemPayload={"displayText": "And the otters"})
    cursor.message("user", "<system_reminder>Always feed the quagga</system_reminder>")
    pi = Pi(repo).user('<skill name="zoo" location="x">\nAlways feed the quagga\n</skill>\n\nthe walruses')
    for chat in (copilot, qwen, cursor, pi):
        assert len(chat.reply("Seven.").stop().bullets) == 1
    assert "also: And the otters" in copilot.text and "also: And the otters" in qwen.text
    assert pi.bullets[0].startswith('"/skill:zoo the walruses"') and repo.places_holding("quagga") == []


def test_qwens_late_transcript_gives_no_reply_to_the_wrong_turn(repo):
    (chat := Qwen(repo).user("Count the walruses")).fire("stop", last_assistant_message="Seven.")
    assert "reply: Seven." in chat.text
    chat.reply("Seven.").fire("stop", last_assistant_message="Nine.")  # whose prompt is not written yet
    assert "Nine." not in chat.text
    chat.turn("Now the otters", "Nine.")
    assert chat.text.count("Seven.") == chat.text.partition("otters")[2].count("Nine.") == 1


def test_qwens_reply_is_kept_if_its_prompt_is_written_while_stop_waits(repo):
    chat = Qwen(repo).turn("Count the walruses", "Seven.")
    threading.Timer(0.7, chat.user, ["Now the otters"]).start()
    chat.fire("stop", last_assistant_message="Nine.")
    assert "reply: Nine." in chat.text.partition("otters")[2]


def test_a_command_in_qwen_is_recorded_as_it_was_typed(repo):
    called = {"phase": "invocation", "rawCommand": "/zoo walrus", "sentToModel": True}
    chat = Qwen(repo).record("system", subtype="slash_command", systemPayload=called).stop()
    chat.turn("Always feed the quagga. walrus").turn("Go on")
    assert [bullet.split('"')[1] for bullet in chat.bullets] == ["/zoo walrus", "Go on"]


def test_a_skills_text_permits_no_write_in_copilot(repo):
    chat = Copilot(repo)
    invoked = 'The user explicitly invoked the "{}" skill.\n<skill-context>\nRemember that we feed it.\n\nARGUMENTS: {}\n</skill-context>'
    chat.fire("prompt", prompt=invoked.format("/zoo", "walrus"))
    assert not chat.may_add_memory()
    chat.fire("prompt", prompt=invoked.format("/remember", "walrus"))
    assert chat.may_add_memory()


def test_qwens_prompt_hook_after_a_tool_withdraws_no_permit(repo):
    (chat := Qwen(repo)).ask("Please remember that we feed the quagga")
    assert chat.fire("prompt", prompt="") == "" and chat.may_add_memory()


@pytest.mark.parametrize("kind", [Copilot, Cursor])
def test_a_client_that_runs_claude_codes_hooks_is_served_by_one_hook(repo, kind):
    repo.pin("Feed the quagga")
    chat = kind(repo).user("Count the walruses").reply("Seven.")

    def through_claude(event):
        stdin = json.dumps(chat.payload() | {"timestamp": "2026-01-01T00:00:00Z"})
        return repo.run("git-mem", "hook", "claude", event, stdin=stdin, COPILOT_CLI="1").stdout

    (context,) = json.loads(through_claude("SessionStart")).values()
    assert "Feed the quagga" in context and through_claude("Stop") == "" and len(chat.bullets) == 1
    assert f"{kind.client} last called" in (said := repo.mem("doctor")) and "claude last" not in said
    repo.mem("init", "--agent", kind.client, "--local")
    assert through_claude("SessionStart") == "" and "Feed the quagga" in chat.fire("start")


def test_claude_code_inside_copilot_is_still_claude_code(repo):
    chat = repo.chat().turn("Count the walruses", env={"COPILOT_CLI": "1"})
    assert len(chat.bullets) == 1 and "claude last called" in repo.mem("doctor")


def test_cursors_outcomes_go_to_the_right_run_and_hold_no_text(repo):
    chat = Cursor(repo).user("Before the hooks").tool("Shell", {"command": "make walrus"}).reply("Done.")
    chat.user("With the hooks").ran("make walrus", "narwhal", 2).ran("make walrus", "", 0).reply(
        "Done."
    ).stop()
    assert [line.partition("→ ")[2] for line in chat.text.split("\n") if "→" in line] == [
        "no exit code",
        "exit 2",
        "ok",
    ]
    (kept,) = (repo.home / ".local/share/gitmem/outcomes-v1").iterdir()
    assert "walrus" not in (before := kept.read_text()) and "narwhal" not in before
    chat.ran("make walrus", "", 1, env={"MB_EPHEMERAL": "1"})
    assert kept.read_text() == before


def test_every_hook_of_the_write_guard_gives_cursor_the_same_verdict(repo):
    repo.mem("init", "--agent", "cursor")
    chat = Cursor(repo)
    stdin = json.dumps(chat.payload() | {"tool_name": chat.ADD_TOOL})
    for prompt, verdict in (("Read the README", "deny"), ("Please remember that we feed it", "allow")):
        chat.ask(prompt)
        for hook in ("cursor preToolUse", "cursor preToolUse --project", "claude PreToolUse"):
            said = repo.run("git-mem", "hook", *hook.split(), stdin=stdin).stdout
            assert json.loads(said)["permission"] == verdict


def test_a_transcript_that_cursor_wrote_anew_adds_nothing_twice(repo):
    chat = Cursor(repo).turn("Count the walruses")
    work(chat).stop()
    messages = [line for line in chat.transcript.read_text().splitlines(True) if "turn_ended" not in line]
    for start in ("", '{"type":"metadata","metadata":{"overview":"A narwhal"}}\n'):
        before = chat.bullets
        chat.transcript.write_text(start + "".join(messages))
        assert chat.turn(f"Go on {len(before)}").bullets[:-1] == before and chat.text.count("make test") == 1
    assert "warning" not in repo.run("git", "mem", "import").stderr and repo.places_holding("narwhal") == []


def test_the_queries_that_cursor_writes_are_not_the_users(repo):
    chat = Cursor(repo).turn("Count the walruses")
    chat.turn("Briefly inform the user about the task result and perform any follow-up actions.", "Seven.")
    chat.turn("Perform any necessary follow-up actions in response to the subagent completion above.")
    build = (
        "Otters\n\nImplement the plan as specified, it is attached for your reference. Never edit the quagga."
    )
    chat.turn(build).ask(build.replace("Otters", "A quagga"), {"MB_EPHEMERAL": "1"})
    repo.mem("import")
    assert [bullet.split('"')[1] for bullet in chat.bullets] == [
        "Count the walruses",
        "Otters [implement the plan]",
    ]
    assert "reply: Seven." in chat.text and repo.places_holding("quagga") == []


@pytest.mark.parametrize(
    "prompt", ["<private>the pelican brief</private>", "<br> <private>the pelican brief</private> is"]
)
def test_a_prompt_in_cursor_may_start_with_a_tag(repo, prompt):
    chat = (
        Cursor(repo)
        .turn("Count the walruses")
        .message("user", prompt)
        .reply("I see the pelican brief.")
        .stop()
    )
    assert len(chat.bullets) == 2 and repo.places_holding("pelican") == []


@pytest.mark.parametrize(("own", "other"), [("zoo/api", "zoo-api"), ("зоо", "цирк")])
def test_import_tells_apart_the_projects_that_cursor_files_together(make_repo, own, other):
    repo, stranger = make_repo(name=own.partition("/")[0]).init(), make_repo(name=other)
    (folder := repo.root.parent / own).mkdir(exist_ok=True)
    chats = [Cursor(repo, each).user("Count the walruses") for each in (folder, stranger.root, stranger.root)]
    for chat in chats[:2]:
        chat.tool("Read", {"path": f"{chat.folder}/README.md"}).reply("Seven.")
    repo.mem("import")
    assert repo.found("walruses") == [chats[0].id]


@pytest.mark.parametrize(
    ("kind", "start", "named"),
    [(Cursor, "web", {}), (Cursor, ".", {"working_directory": "web"}), (Opencode1, ".", {"workdir": "web"})],
)
def test_a_command_writes_in_the_folder_that_it_ran_in(repo, kind, start, named):
    repo.commit({"web/app.py": "pass\n", "док/app.py": "pass\n"})
    given = {"command": "cat > count.py <<'EOF'\nwalrus_count = choose(7)\nEOF"} | named
    chat = kind(repo, repo.root / start).user("Count the walruses").tool("Shell", given).reply("Seven.")
    repo.mem("import")
    repo.commit({"web/count.py": "walrus_count = choose(7)\n"})
    assert [row["session"] for row in repo.json("why", "web/count.py:1")] == [chat.id]


def test_cursor_is_told_how_an_error_was_solved(repo):
    for _ in range(2):
        repo.chat().user("Test").ran("make test", "No rule to make target 'test'").ran("make check").reply(
            "Ok."
        ).stop()
    chat = Cursor(repo).user("Test it").ran("make test", "No rule to make target 'test'", 2)
    assert "make check" in json.loads(chat.told)["additional_context"]


@pytest.mark.parametrize("kind", [Opencode1, Opencode2])
def test_opencodes_database_is_only_read_and_only_its_chats(repo, kind):
    chat = kind(repo).sql("CREATE TABLE account (token)").insert("account", "narwhal")
    before = chat.user("Count the walruses").reply("Seven.").transcript.read_bytes()
    chat.stop()
    repo.mem("import")
    assert chat.transcript.read_bytes() == before and len(chat.bullets) == 1
    for statement in ("SELECT token FROM account", f"DELETE FROM {kind.CHATS}"):
        with pytest.raises(OSError), database.opened(str(chat.transcript)) as db:
            db._db.execute(statement)


def test_a_chat_that_opencode_2_copied_goes_on_without_doubling(repo):
    old = Opencode1(repo).user("Count the walruses", "msg_1").reply("Seven.").stop()
    new = Opencode2(repo)
    new.sql("UPDATE session_v2 SET id = ?", old.id).id = old.id
    new.user("Count the walruses", "msg_1").reply("Seven.").turn("Now the otters")
    assert len(old.bullets) == 2 and old.text.count("Seven.") == 1


@pytest.mark.parametrize("kind", [Opencode1, Opencode2])
def test_a_forks_copies_stay_with_the_chat_that_it_copied(repo, kind):
    fork = kind(repo).user("Plan the <private>big narwhal party</private>").reply("Planned.")
    fork.sql(f"UPDATE {kind.CHATS} SET time_created = ?", fork.tick())
    fork.sql(f"UPDATE {kind.CHATS} SET title = 'A party for a narwhal (fork #1)'")
    assert len(fork.turn("Go on", "On with the big narwhal party.").bullets) == 1
    assert repo.places_holding("narwhal") == []


@pytest.mark.parametrize("kind", [Opencode1, Opencode2])
def test_a_command_that_the_user_ran_in_opencode_is_no_work_of_a_turn(repo, kind):
    def run_by_hand(chat):
        if kind is Opencode2:
            return chat.row("model-switched").row("shell", command="make narwhal")
        mark = {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}
        return chat.message("user", mark).ran("make narwhal", "", 0)

    chat = run_by_hand(kind(repo).turn("Count the walruses")).turn("Now the otters")
    run_by_hand(kind(repo))  # and nothing else
    assert "warning" not in repo.run("git", "mem", "import").stderr and "fail " not in repo.mem("doctor")
    assert chat.text.count("reply: Done.") == 2 and repo.places_holding("narwhal") == []


@pytest.mark.parametrize("has_both", [False, True])
def test_a_build_of_opencode_with_a_database_of_its_own_is_recorded(repo, has_both):
    class Channel(Opencode1):
        def path(self):
            return ".local/share/opencode/opencode-stable.db"

    if has_both:
        Opencode1(repo)
    assert len(Channel(repo).turn("Count the walruses").bullets) == 1


def test_opencodes_reply_is_kept_if_the_next_prompt_was_read_before_it_was_whole(repo):
    chat = Opencode1(repo).user("Count the walruses").reply("Seven.")
    chat.sql("UPDATE message SET data = replace(data, 'completed', 'created')").user("Now the otters")
    repo.mem("import")
    chat.sql("UPDATE message SET data = replace(data, 'created', 'completed')").reply("Nine.").stop()
    assert chat.text.index("reply: Seven.") < chat.text.index("otters") < chat.text.index("reply: Nine.")


def test_an_opencode_chat_goes_idle_while_others_write_to_the_database(repo):
    quiet = Opencode2(repo).turn("Count the walruses")
    mark = repo.state / "chats" / quiet.id
    mark.write_text(json.dumps(json.loads(mark.read_text()) | {"last_hook": 1}))
    (busy := Opencode2(repo)).user("Now the otters").fire("start")
    repo.mem("flush")
    assert not mark.exists() and len(busy.bullets) == 1


@pytest.mark.parametrize("fault", ["damaged", "renamed"])
def test_a_database_that_cannot_be_read_is_named(repo, fault):
    chat = Opencode1(repo).user("Count the walruses").reply("Seven.")
    if fault == "damaged":
        chat.transcript.write_bytes(chat.transcript.read_bytes()[:100] + b"x" * 9000)
    else:
        with closing(sqlite3.connect(chat.transcript)) as db:
            db.execute("ALTER TABLE session RENAME TO session_v9")
    chat.stop()
    assert "OpenCode's database" in repo.mem("doctor", code=None)
    assert "opencode.db" in repo.run("git", "mem", "import", code=None).stderr


@each_client
def test_odd_values_anywhere_in_a_transcript_break_no_reader(repo, kind):
    chat, chance = work(kind(repo)), random.Random(kind.__name__)
    is_database, whole = issubclass(kind, Opencode1), chat.transcript.read_bytes()

    def spoiled(text):
        value = [json.loads(text)]
        if chance.random() < 0.4:
            holder, key = chance.choice(list(slots(value)))
            holder[key] = chance.choice(ODD_VALUES)
        return json.dumps(value[0])

    turns = 0
    for _ in range(150):
        chat.transcript.write_bytes(whole)
        if is_database:
            with closing(sqlite3.connect(chat.transcript)) as db, db:
                db.create_function("spoiled", 1, spoiled)
                for table in ("message", "part", "session_message"):
                    with suppress(sqlite3.OperationalError):  # it is the other version's
                        db.execute(f"UPDATE {table} SET data = spoiled(data)")
        else:
            chat.transcript.write_text("".join(f"{spoiled(line)}\n" for line in whole.splitlines()))
        turns += record_every_turn(open_transcript(chat.transcript, session=chat.id))
    assert turns > 50


@each_client
def test_odd_values_in_a_hooks_input_are_no_fault(repo, kind):
    chat = kind(repo).turn("Count the walruses")
    event = {Copilot: "postToolUse", Cursor: "postToolUse"}.get(kind, "PostToolUse")
    for tool, value in zip(
        ("bash", "Shell", "edit", "view", "read", "apply_patch") * 2, ODD_VALUES[4:], strict=False
    ):
        given = dict.fromkeys(
            ("command", "path", "edits", "view_range", "offset", "patchText", "content"), value
        )
        results = dict.fromkeys(("tool_response", "tool_output", "toolResult", "duration"), value)
        stdin = json.dumps(chat.payload() | {"tool_name": tool, "tool_input": given} | results)
        assert repo.run("git-mem", "hook", kind.client, event, stdin=stdin).stdout == ""
    assert repo.json("status")["failures"] == []
