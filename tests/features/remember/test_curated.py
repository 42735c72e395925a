"""Curated memory: its files, the overview, remember and forget, and the controls."""

import random
import subprocess

import pytest

from gitmem.stores.curated.facts import LEARNED, Fact
from gitmem.stores.curated.memory_file import MemoryFile

PNPM = "Always use pnpm here"
CLEAN = "# Memory\n\n## Pinned\n\n- Tabs in Go\n  and in Make\n\n## Learned\n\n- Ship on Mondays\n"


def write_memory(repo, text):
    path = repo.memory_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_bytes(text.encode())
    return path


def test_a_pin_is_private_shared_by_worktrees_and_survives_a_move(repo, make_repo):
    assert "no terminal" in repo.refusal("remember", PNPM) and not repo.memory_file().exists()
    name = repo.pin(PNPM)
    repo.pin("global", "Answer in $(English) `only`")
    path = repo.memory_file()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert path.parent.name.startswith("shop-") and repo.pin(PNPM.lower() + ".") == name
    assert path.read_text().count("pnpm") == 1 and repo.is_clean()
    assert PNPM in repo.worktree("side").chat().start()
    other = make_repo(name="elsewhere/shop").chat().start()
    assert "$(English) `only`" in other and PNPM not in other
    moved = repo.at(repo.root.rename(repo.root.with_name("moved")))
    (hit,) = moved.recall("pnpm")
    assert (hit["id"], hit["kind"], hit["source"], hit["session"]) == (
        name,
        "memory",
        "project/MEMORY.md",
        None,
    )
    assert PNPM in moved.mem("show", name)
    moved.root.rename(repo.root)


def test_outside_git(plain):
    outside = plain.at(plain.home)
    outside.pin("Prefer short answers")
    outside.pin("project", "Scratch files live here")
    assert "short answers" in outside.memory_file("global").read_text()
    assert "Scratch files" in outside.chat().start() and "Scratch files" not in plain.chat().start()
    assert len(outside.recall("scratch files")) == 1 and outside.recall("walrus") == []
    assert "git mem init" in plain.refusal("recall", "walrus")
    outside.mem("forget", "scratch", "--yes")
    assert "Scratch files" not in outside.chat().start()


def test_secrets_and_private_text_never_reach_a_chat(repo):
    secret = "ghp_" + "a1B2" * 9
    repo.pin(f"Deploy with {secret} <private>on Ann's laptop</private>\n## Learned")
    assert secret not in (text := repo.memory_file().read_text()) and "Ann" not in text
    write_memory(
        repo, CLEAN.replace("- Tabs", f"- Key {secret} <private>a\n\n## Learned\n- salary</private>\n- Tabs")
    )
    said = repo.chat().start() + repo.mem("recall", "key salary") + repo.mem("doctor")
    assert "Tabs in Go" in said and secret not in said and "salary" not in said
    repo.mem("forget", "key", "--yes")
    assert repo.memory_file().read_text() == CLEAN
    assert "limit is 2,000" in repo.refusal("remember", "--yes", "x" * 2001, code=2)
    repo.refusal("remember", "--yes", "project", code=2)


@pytest.mark.parametrize(
    "saved",
    [CLEAN, CLEAN.replace("\n", "\r\n"), "\ufeff" + CLEAN, CLEAN.rstrip(), CLEAN.replace("Pinned", "PINNED "),
     CLEAN.replace("\n\n", "\n\n \n"), CLEAN.replace("- ", "* "), CLEAN.replace("\n\n", "\n")],
)  # fmt: skip
def test_a_file_as_people_save_it(repo, saved):
    path = write_memory(repo, saved)
    name = repo.pin("Reviews need two people")
    said = repo.chat().start()
    assert (
        said.index("two people")
        < said.index("Tabs in Go and in Make")
        < said.index("## Learned")
        < said.index("Mondays")
    )
    repo.mem("forget", "--id", name, "--yes")
    assert path.read_bytes().decode() == saved


@pytest.mark.parametrize(
    "text, line",
    [(CLEAN.replace("## Learned", "### Learned"), 8), (CLEAN + "\n## Pinned\n", 12), (CLEAN.replace("## Pinned", "##Pinned"), 3),
     ("## Learned\n- Ship on Mondays\n## Pinned\n", 1), (CLEAN + "<private>\n", 11)],
)  # fmt: skip
def test_malformed_boundaries_stay_readable_and_block_rewrites(repo, text, line):
    path = write_memory(repo, text)
    repo.remember(PNPM).end()
    repo.mem("flush")
    assert f"MEMORY.md:{line}: " in repo.mem("doctor", code=1) and f":{line}: " in repo.refusal(
        "remember", "--yes", "More"
    )
    assert "Mondays" in (said := repo.chat().start()) and PNPM in said and path.read_text() == text
    path.write_text(CLEAN)
    repo.remember("Hello").end()
    repo.mem("flush")
    assert PNPM in path.read_text().partition("## Learned")[2]


def test_hand_edits_are_read_as_markdown(tmp_path):
    moved = "- Moved up <!-- session a:1 2026-12-21T09:20:00Z said 8-0c9f2b1e -->"
    text = f"## Pinned\n<!--\n- Off for now\n\n- This too\n-->\n{moved}\n## Learned\n# Mine\n- My own\n"
    (tmp_path / "MEMORY.md").write_text(text)
    read = [(fact.section, fact.text, fact.source) for fact in MemoryFile("global", tmp_path).facts]
    assert read == [("pinned", "Moved up", None), ("pinned", "My own", None)]


def test_a_rewrite_changes_only_whole_entries(tmp_path):
    pieces = [
        "- a b",
        "* c",
        "  d",
        "",
        " ",
        "e f",
        "```",
        "## Other",
        "### g",
        "<private>h",
        "i</private>",
        "<!-- j -->",
        "1. k",
        "<!--",
        "-->",
    ]
    for seed in range(400):
        lines = random.Random(seed).choices(pieces, k=8)
        text = "\n".join(["## Pinned", *lines[:4], "## Learned", *lines[4:]])
        (tmp_path / "MEMORY.md").write_text(text)
        if (before := MemoryFile("global", tmp_path)).problems:
            continue
        before.rewrite(adding=[Fact("global", LEARNED, "new")])
        after = MemoryFile("global", tmp_path)
        assert sorted(f.text for f in after.facts) == sorted([*(f.text for f in before.facts), "new"]), text
        after.rewrite(without=after.facts)
        assert MemoryFile("global", tmp_path).facts == [], text


def test_parallel_writers_lose_nothing(repo):
    commands = [["git", "mem", "remember", "--yes", f"Fact {number}"] for number in range(8)]
    writers = [subprocess.Popen(command, cwd=repo.root, env=repo.env) for command in commands]
    assert (
        not any(writer.wait() for writer in writers) and repo.memory_file().read_text().count("- Fact") == 8
    )


def test_the_overview_is_bounded_and_counts_the_rest(repo):
    for number in range(6):
        repo.remember(f"Task {number} " + "long words " * 60, "Reply " * 200)
    pins = "".join(f"- Pinned fact {number} about 🎉 topic{number}x\n" for number in range(499))
    write_memory(repo, f"## Pinned\n{pins}- {'huge ' * 10_000}\n## Learned\n- A learned one\n")
    chat = repo.chat()
    said = chat.start()
    shown = said.count("> mem.")
    assert len(said.encode()) < 10_000 and "huge" not in said and "# Recent Sessions" in said
    assert shown > 30 and f"({501 - shown} more items left out" in said
    assert "topic0x" in repo.recall("topic0x")[0]["summary"] and chat.ask("Hello") == ""


@pytest.mark.parametrize("env", [{}, {"MB_EPHEMERAL": "1"}])
def test_anything_newer_arrives_with_the_next_prompt(repo, env):
    repo.pin("The first fact")
    chat = repo.chat()
    chat.add("attachment", chat.start(env=env))
    assert chat.ask("Hello", env=env) == ""
    name = repo.pin("The second fact")
    chat.add("attachment", said := chat.ask("Hello", env=env))
    assert "second fact" in said and "first fact" not in said and chat.ask("Hello", env=env) == ""
    repo.mem("forget", "--id", name, "--yes")
    assert chat.ask("Hello", env=env) == ("" if env else f"No longer holds: {name}")
    assert "first fact" in chat.start("compact", env=env)


def test_forget_takes_one_exact_entry(repo):
    first, _ = repo.pin("Deploy on Mondays"), repo.pin("Deploy from main")
    assert "2 entries have all" in repo.refusal("forget", "deploy", "--yes")
    assert "no single entry" in repo.refusal("forget", "mondays walrus", "--yes")
    assert "no terminal" in repo.refusal("forget", "mondays")
    repo.refusal("forget", "--id", "mem.hhhhhhh", "--yes", code=3)
    assert first in repo.mem("forget", "mondays", "--yes")
    assert [hit["summary"] for hit in repo.recall("deploy")] == ["Deploy from main"]


def test_words_alone_never_erase_turns_that_they_do_not_match(repo):
    chat = repo.remember("Total the invoices").turn("Why does yarn hang?")
    assert "has 2 turns" in repo.refusal("forget", "yarn", "--yes") and repo.found("invoices") == [chat.id]
    repo.write({".memory-bank/notes/coupons.md": "# Coupons never stack\n"})
    assert "notes/coupons.md is a note" in repo.refusal("forget", "coupons", "--yes")


def test_remember_shows_what_it_pinned(repo):
    said = repo.mem("remember", "--yes", "global", "variables", "are", "banned")
    assert said.endswith(" in global memory: variables are banned\n")


def test_remember_and_forget_ask_in_a_terminal(repo):
    def typed(keys, *arguments):
        program = f"import pty, sys; sys.exit(pty.spawn({['git-mem', *arguments]!r}) >> 8)"
        return repo.run("python", "-c", program, stdin=keys, code=None).stdout

    assert "Aborted" in typed("n\n", "remember", "Deploy on Mondays") and repo.recall("deploy") == []
    typed("y\n", "remember", "Deploy on Mondays")
    repo.pin("Deploy from main")
    assert "2. mem." in typed("2\ny\n", "forget", "deploy")
    assert [hit["summary"] for hit in repo.recall("deploy")] == ["Deploy on Mondays"]


def test_the_controls_are_independent(repo):
    repo.mem("config", "set", "memory_generate", "false")
    repo.pin("A pinned walrus")
    repo.remember(PNPM).end()
    repo.mem("config", "set", "memory_generate", "true")
    repo.mem("flush")
    assert repo.json("status")["curated"]["project"] | {"path": ""} == {
        "path": "", "pinned": 1, "learned": 0, "candidates": 0, "last_consolidation": None, "problems": [],
    }  # fmt: skip
    repo.mem("config", "set", "memory_use", "false")
    repo.remember("Never push to main")
    assert repo.chat().start() == "" and repo.json("status")["curated"]["project"]["candidates"] == 1
    assert "memory_use off, memory_generate on" in repo.mem("status")


@pytest.mark.parametrize("flag, variable", [("--no-memory", "MB_NO_MEMORY"), ("--ephemeral", "MB_EPHEMERAL")])
def test_a_run_off_the_record(repo, flag, variable):
    repo.pin("A pinned walrus")
    assert repo.mem(flag, "exec", "--", "sh", "-c", f"echo ${variable}; exit 7", code=7) == "1\n"
    assert "cannot run" in repo.refusal("exec", "--", "no-such-program")
    for command in (["remember", "--yes", "More"], ["forget", "--yes", "walrus"]):
        assert flag in repo.refusal(flag, *command)
    chat, env = repo.chat(), {variable: "1"}
    assert ("walrus" in chat.start(env=env)) == (flag == "--ephemeral")
    chat.turn(PNPM, env=env).end(env=env)
    repo.mem("import", chat.transcript)
    repo.mem("flush")
    assert repo.recall("pnpm") == []


def test_the_summary_of_doctor_holds_no_memory_text(repo):
    write_memory(repo, "## Pinned\n- A pinned walrus\n")
    repo.remember("Always feed the giraffe").fire("Stop", transcript_path="/no/giraffe")
    repo.mem("recall", "zebra")
    said = repo.mem("doctor", "--summary", code=1)
    assert "memoryUse on" in said and "1 pinned" in said and "MEMORY.md:2" in said and "1 failure" in said
    assert not [word for word in ("walrus", "giraffe", "zebra") if word in said]
