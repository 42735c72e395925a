import json
import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.base.text import checksum
from gitmem.stores.links.line_hashes import hash_lines


def ledger_of(chat):
    first = (chat.repo.state / f"store/sessions/{chat.id}.md").read_text().split("\n")[0]
    return json.loads(first.removeprefix("<!-- gitmem ").removesuffix(" -->"))


def test_diffstat_counts_own_edits_new_files_and_shell_edits_but_not_other_dirt(repo):
    repo.commit({"a.py": "one\ntwo\n", "old.py": "x\ny\n", "mine.py": "1\n"})
    repo.write({"mine.py": "1\n2\n3\n", "scratch.txt": "mine\n"})
    chat = repo.chat().user("Change things").write("new.py", "a\nb\nc\n")
    chat.shell("printf 'one\\nthree\\nfour\\n' > a.py; rm old.py; mkdir d; echo z > 'd/é x.txt'").reply(
        "Done."
    ).stop()
    assert chat.bullets == [
        '"Change things" · tools: Bash,Write · files: a.py,d/é x.txt,new.py,old.py · ok · +6/-3'
    ]
    assert (
        chat.user("Look only").shell("ls").reply("Looked.").stop().bullets[1].endswith("(none) · ok · +0/-0")
    )


@pytest.mark.parametrize("count", [5, 6], ids=["by the git CLI", "by pygit2"])
def test_shell_edits_count_the_same_in_few_files_and_in_many(repo, count):
    repo.commit({f"{number}.py": "one\ntwo\n" for number in range(count)})
    command = r"""for file in *.py; do printf 'one\nthree\nfour\n' > "$file"; done"""
    chat = repo.chat().user("Change them all").shell(command).reply("Done.").stop()
    assert chat.bullets[0].endswith(f"+{2 * count}/-{count}")


@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_a_pathspec_mode_in_the_environment_changes_nothing(repo, kind):
    repo.commit({"a.py": "one\n"})
    repo.env[f"GIT_{kind}_PATHSPECS"] = "1"
    chat = repo.chat().user("Extend it").shell("echo two >> a.py").reply("Done.").stop()
    assert chat.bullets[0].endswith("files: a.py · ok · +1/-0")


def test_a_file_edited_and_then_changed_by_the_shell_counts_once(repo):
    chat = repo.chat().user("Write and extend").write("a.py", "one\ntwo\n").shell("echo three >> a.py").stop()
    assert chat.bullets[0].endswith("+3/-0")


def test_the_reply_that_reaches_the_transcript_after_stop_is_recorded_once(repo):
    chat = repo.chat().user("Which queue?").stop(last_assistant_message="We chose RabbitMQ.")
    assert repo.found("rabbitmq") == [chat.id]
    chat.reply("We chose RabbitMQ.").turn("Next")
    assert chat.text.count("We chose RabbitMQ.") == 1


def test_a_late_reply_removed_by_hand_does_not_come_back(repo):
    chat = repo.chat().user("Which queue?").stop(last_assistant_message="We chose RabbitMQ.")
    chat.hand_edit("RabbitMQ", "one")
    chat.reply("We chose RabbitMQ.").turn("Next")
    assert "RabbitMQ" not in chat.text


def test_a_killed_chat_is_taken_up_at_the_next_start(repo):
    chat = repo.chat()
    chat.ask("Migrate the ledger")
    chat.user("Migrate the ledger").call("Bash", command="make migrate")
    repo.chat().start()
    deadline = time.time() + 60
    while not chat.files and time.time() < deadline:
        time.sleep(0.1)
    repo.mem("flush")
    assert chat.bullets == ['"Migrate the ledger" · tools: Bash · files: (none) · ok · +0/-0']


def test_an_idle_chat_counts_as_ended(repo):
    chat = repo.remember("Migrate the ledger")
    repo.mem("flush")
    assert repo.json("status")["open_chats"] == 1
    os.utime(chat.transcript, (time.time() - 1900,) * 2)
    repo.mem("flush")
    assert repo.json("status")["open_chats"] == 0


def test_a_long_prompt_keeps_its_outcome_and_its_end_is_recalled(repo):
    chat = repo.chat().user("word " * 400 + "zeppelin").write("a.py", "x\n").stop()
    assert chat.bullets[0].endswith('…" · tools: Write · files: a.py · ok · +1/-0')
    assert repo.found("zeppelin") == [chat.id]


def test_many_files_are_cut_from_the_line_but_edits_stay_findable(repo):
    chat = repo.chat().user("Sweep")
    for number in range(15):
        chat.call("Read", file_path=str(repo.root / f"a{number}.py")).result("text")
    chat.write("z,last.py", "x\n").stop()
    assert chat.bullets[0].endswith("z%2Clast.py +4 more · ok · +1/-0")
    assert repo.found("", "--file", "z,last.py") == [chat.id]


def test_no_text_forges_a_bullet_heading_or_header(repo):
    pieces = ["\n", "\r", "\u2028", "\x85", "---", "## Summary", '- 09:00 — User: "x"', '" · tools: Evil · files: y',
              " · err(9) · +9/-9", "  - turn: 77", "session_id: evil", "\x1b[31m", "\ud83d", "</private>", "a"]  # fmt: skip
    choose, chat = random.Random(1), repo.chat()
    for _ in range(40):
        noise = ["go " + "".join(choose.choices(pieces, k=8)) for _ in range(4)]
        chat.user(noise[0]).call("Bash", command=noise[1]).result().call("Read", file_path=noise[2]).result()
        chat.reply(noise[3])
    text = chat.stop().text
    assert len(chat.bullets) == 40 and "\x1b" not in text
    assert all(
        re.search(r'" · tools: Bash,Read · files: [^·]* · ok · \+0/-0$', line) for line in chat.bullets
    )
    assert all(
        re.match(r"- \d\d:\d\d — User|  - \w+:|    |$", line)
        for line in text.split("## Live log\n", 1)[1].splitlines()
    )
    assert re.findall(r"(?m)^  - turn: (\d+)", text) == [str(number) for number in range(1, 41)]


def test_a_broken_line_costs_only_itself_and_is_reported(repo):
    chat = repo.chat().user("First")
    with chat.transcript.open("ab") as out:
        out.write(b'{"type": "user", "mess\xff\n[1]\n{"type": "assistant", "message": 3}\n\n')
    assert len(chat.reply("One.").turn("Second").bullets) == 2
    assert "skipped 3 unreadable lines" in repo.mem("doctor")


def test_a_half_written_line_is_read_when_it_is_whole(repo):
    chat = repo.remember("First").user("Second")
    whole = chat.transcript.read_bytes()
    chat.transcript.write_bytes(whole[:-40])
    assert len(chat.stop().bullets) == 1
    chat.transcript.write_bytes(whole)
    assert len(chat.stop().bullets) == 2
    assert repo.json("status")["failures"] == []


def test_a_rewritten_transcript_is_read_from_its_start(repo):
    chat = repo.remember("Short")
    chat.transcript.write_text("")
    chat.user("A much longer prompt on walruses").reply("Noted.").turn("Another on pelicans")
    assert repo.found("walruses") == repo.found("pelicans") == repo.found("short") == [chat.id]


def test_only_new_bytes_are_read(repo):
    chat = repo.remember("First", "x " * 2000 + "MIDDLE" + " y" * 2000)
    chat.transcript.write_bytes(chat.transcript.read_bytes().replace(b"MIDDLE", b'"\n"\n"\n'))
    assert len(chat.turn("Second").bullets) == 2
    assert repo.json("status")["failures"] == []


def test_a_prompt_beside_a_huge_image_is_kept_and_the_record_is_small(repo):
    image = {"type": "image", "source": {"data": "QUJD" * 5_000_000}}
    chat = repo.chat().user([{"type": "text", "text": "Why is this chart wrong? " + "log " * 200_000}, image])
    chat.reply("The axis is flipped.").stop()
    assert chat.bullets[0].startswith('"Why is this chart wrong?') and len(chat.text) < 6000


def test_a_large_backlog_goes_to_the_worker(repo):
    chat = repo.chat().user("First")
    for _ in range(40):
        chat.add("progress", "x " * 450_000)
    chat.turn("Second")
    repo.mem("flush")
    assert len(chat.bullets) == 2


def test_an_answer_to_the_agents_question_is_recalled(repo):
    chat = repo.chat().user("Pick a store").call("AskUserQuestion")
    chat.result("Answered.", answers={"Which database?": "CockroachDB"}).reply("Good.").stop()
    assert repo.found("cockroachdb") == [chat.id]


def test_a_background_agents_edits_join_the_turn_that_started_it(repo):
    chat = (
        repo.chat().user("Delegate").call("Agent").result("Launched.", agentId="a1").reply("Started.").stop()
    )
    helper = repo.chat("agent-a1", folder=chat.transcript.with_suffix("") / "subagents")
    helper.add("user", "Write it", isSidechain=True).write("notes.md", "a\nb\n")
    chat.turn("Meanwhile").stop()
    assert chat.bullets[0] == '"Delegate" · tools: Agent,Write · files: notes.md · ok · +2/-0'
    assert len(chat.bullets) == 2


def test_memory_does_not_record_itself(repo):
    first = repo.remember("Which broker do we use for billing events?", "Billing events go through Pulsar.")
    for _ in range(3):
        chat = repo.chat()
        injected = chat.ask("Which broker do we use for billing events?")
        assert "Pulsar" in injected
        chat.user(f"<system-reminder>{injected}</system-reminder>Go on\n{repo.mem('recall', 'pulsar')}")
        chat.shell("git mem recall pulsar").call("Read", file_path=str(first.file)).result(first.text).stop()
        chat.user("<command-name>/mb</command-name><command-args>recall broker</command-args>")
        chat.reply("It is Pulsar.").stop()
    assert repo.found("pulsar") == [first.id]


def test_line_hashes_are_net_and_skip_ignored_files(repo):
    repo.commit({".gitignore": "plan.md\n", "a.py": "old_value = compute()\n"})
    chat = repo.chat().user("Edit").write("plan.md", "a plan that git ignores\n")
    chat.edit("a.py", "old_value = compute()", "draft_value = compute()\nx = 1")
    chat.edit("a.py", "draft_value = compute()", "\tfinal_value = compute()").shell(
        "git commit -am Edit"
    ).stop()
    (turn,) = ledger_of(chat)["turns"].values()
    assert list(turn["files"]) == [checksum("a.py")]
    lines = turn["files"][checksum("a.py")]
    assert {int(line, 16) for line in lines["added"]} == hash_lines(["final_value=compute()"]) != set()
    assert {int(line, 16) for line in lines["removed"]} == hash_lines(["old_value = compute()"])
    assert repo.git("rev-parse", "HEAD").startswith(turn["commits"][0])


def test_chats_that_share_their_first_characters_stay_apart(repo):
    when = time.time()
    chats = [
        repo.chat(f"01a2ab95-000{n}", when=when).turn(word) for n, word in enumerate(["walrus", "pelican"])
    ]
    assert chats[0].file != chats[1].file
    ids = [repo.recall(word)[0]["id"] for word in ("walrus", "pelican")]
    assert "walrus" in repo.mem("show", ids[0]) and "pelican" in repo.mem("show", ids[1])
    said = repo.refusal("show", "01a2ab95")
    assert all(chat.id in said for chat in chats)


@pytest.mark.parametrize(
    "switch", [{"MB_NO_MEMORY": "1"}, {"MB_EPHEMERAL": "yes"}, {"MB_SESSION_CAPTURE": "OFF"}]
)
def test_turns_made_with_capture_off_are_never_recorded(repo, switch):
    chat = repo.remember("Public work")
    repo.mem("flush")
    before = {path: path.read_bytes() for path in repo.state.rglob("*") if path.is_file()}
    chat.start("resume", env=switch)
    chat.turn("Stopped walrus", env=switch, prompt_id=None)
    chat.user("Killed pelican").ask("Killed pelican", prompt_id=chat.prompt_id, env=switch)
    written = [p for p in repo.state.rglob("*") if p.is_file() and before.get(p) != p.read_bytes()]
    assert written and {path.parent.name for path in written} == {"turns"}
    chat.turn("Public again")
    fork = repo.chat()
    fork.transcript.write_text(chat.transcript.read_text().replace(chat.id, fork.id))
    repo.mem("import", chat.transcript.parent)
    assert len(chat.bullets) == 2
    assert repo.places_holding("walrus") == repo.places_holding("pelican") == []


def test_secrets_and_private_text_reach_no_file_or_object(repo):
    url, key = "mongodb+srv://u:FakePw123@db.example.invalid/x", "sk-" + "Ab3" * 12
    commit = repo.git("rev-parse", "HEAD").strip()
    chat = repo.chat().user(f"Revert {commit} <private>Project Walrus</private> " + "a " * 110 + url)
    chat.call("Bash", command=f"{'x' * 170} {key}").result(f"Exit code 1\ncannot reach {url}", failed=True)
    chat.reply(f"Project Walrus is set up with {key}").stop().turn("Unclosed <private>pelican").end()
    repo.mem("flush")
    assert [repo.places_holding(text) for text in ("FakePw", "Ab3Ab3", "Walrus", "pelican")] == [[]] * 4
    assert commit in chat.text and len(chat.bullets) == 2


def test_redaction_can_be_switched_off(repo):
    assert "hunter2secret" in repo.chat().turn("password=hunter2secret", env={"MB_REDACT_SECRETS": "no"}).text


def test_files_are_private_to_the_user(repo):
    repo.remember("Anything").end()
    repo.mem("flush")
    paths = [repo.state, repo.sessions, *repo.state.rglob("*"), *repo.sessions.rglob("*")]
    assert [
        path for path in paths if path.stat().st_mode & 0o777 != (0o700 if path.is_dir() else 0o600)
    ] == []


def test_parallel_stops_lose_and_repeat_nothing(repo):
    chats = [repo.chat().user(f"Task {number} walrus").reply("Done.") for number in range(6)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda chat: chat.stop(), chats * 2))
    repo.mem("flush")
    assert [len(chat.bullets) for chat in chats] == [1] * 6
    assert len(repo.found("walrus")) == 6


def test_private_text_that_the_agent_repeats_in_a_later_reading_stays_out(repo):
    chat = repo.remember("First").user("Look up <private>Zanzibar Holdings</private>").stop()
    chat.reply("Zanzibar Holdings is a client.").stop().turn("Again", "Yes, Zanzibar Holdings.")
    assert repo.places_holding("zanzibar") == [] and "[PRIVATE] is a client" in chat.text


def test_a_chat_off_the_record_stays_so_before_init_and_after_a_purge(plain):
    before = plain.chat().turn("Walrus", env={"MB_NO_MEMORY": "1"})
    assert not plain.state.exists()
    plain.init().chat().turn("Pelican", env={"MB_EPHEMERAL": "1"})
    plain.mem("uninstall", "--purge", "--yes")
    assert "Imported 0 turns" in plain.init().mem("import", before.transcript.parent)


def test_a_path_that_git_cannot_check_gets_no_ignored_file_hashed(repo):
    repo.commit({".gitignore": "*.env\n", "real/a.py": ""})
    (repo.root / "link").symlink_to("real")
    chat = repo.chat().user("Edit").write("link/b.py", "some_long_line = 1\n")
    for name in "abcz":
        chat.write(f"{name}.env", "some_long_line = 2\n")
    (turn,) = ledger_of(chat.stop())["turns"].values()
    assert not {checksum(f"{name}.env") for name in "abcz"} & set(turn["files"])
