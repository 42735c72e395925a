"""A chat is spared the facts that its client's own instruction files say."""

import json
import os
import re

import pytest
from harness import context_of
from instruction_samples import auto_memory, given, lay_out

from gitmem.stores.curated.restating import Document

FACT = "Use pnpm, never npm"


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        (FACT, "# Shop\r\n\r\n* **Always** use `pnpm`, never `npm`.\r\n"),
        (FACT, "We build with Vite. We use pnpm,\nnot npm. Node is pinned."),
        (FACT, "## Rules\n\nRules for this repo:\n\n1. IMPORTANT: use pnpm, never npm (it is slow)"),
        (FACT, "- [Package manager](pm.md) — use pnpm, never npm"),
        (FACT, "## Don't\n\n- Push to main\n\n## Do\n\n- Use pnpm, never npm"),
        (FACT, "Write `<!--` to comment.\n\n```\ncode\n```\nUse pnpm, never npm"),
        ("Use pnpm", "- Use pnpm instead of npm"),
        ("Don’t log tokens", "- You must not log tokens, because logs are public"),
        ("Use tabs. Only lint on Fridays.", "- Use tabs. Only lint on Fridays."),
        ("Use tabs. Lint on Fridays.", "- Lint on Fridays\n- Use tabs"),
        ("Всегда пиши тесты", "- всегда пиши тесты."),
    ],
)
def test_a_text_that_says_the_fact(fact, text):
    assert Document(text).line_of(fact)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        (FACT, "Use npm, never pnpm"),
        (FACT, "Use pnpm"),
        (FACT, "Use pnpm, never npm?"),
        (FACT, "<!--\nUse pnpm, never npm\n-->"),
        (FACT, "````\n```\nUse pnpm, never npm\n````"),
        (FACT, "- ~~Use pnpm, never npm~~"),
        (FACT, "Use pnpm, never npm. That no longer holds."),
        (FACT, "Use pnpm, never npm, except in docs/"),
        (FACT, "Old rule: use pnpm, never npm"),
        (FACT, "Windows: use pnpm, never npm"),
        (FACT, "## Deprecated\n\n### Tools\n\n- Use pnpm, never npm"),
        (FACT, "Deprecated\n---\n\nUse pnpm, never npm"),
        (FACT, "- In `web/`:\n  - Use pnpm, never npm"),
        ("Use pnpm", "Don't use pnpm"),
        ("Use pnpm", "Use pnpm in CI"),
        ("Use pnpm", "Use pnpm (not in CI)"),
        ("Use pnpm", "Use pnpm; not!"),
        ("Push to main", "**Never**\n- Push to main"),
        ("Push to main", "You must not:\n\n- Skip tests\n\n- Push to main"),
        ("Push to main", "Do not\npush to main"),
        ("Push to main", "- ❌ Push to main"),
        ("Push to main", "Never do this:\n\nPush to main"),
        ("Push to main", "Avoid these\n- Push to main"),
        ("Never squash", "Do not always squash"),
        ("Use C", "Use C++"),
        ("Use port 80", "Use port 8080"),
        ("Delete with git branch -d", "Delete with git branch -D"),
        ("Use tabs. Lint on Fridays.", "Use tabs."),
    ],
)
def test_a_text_that_says_something_else(fact, text):
    assert not Document(text).line_of(fact)


def start(repo, client, **env):
    payload = json.dumps(repo.chat().payload("SessionStart", source="startup"))
    return context_of(
        json.loads(repo.run("git-mem", "hook", client, "SessionStart", stdin=payload, **env).stdout)
    )


def test_each_client_is_spared_what_it_reads_and_no_more(repo):
    names = lay_out(repo)

    def spared(client, place=repo, **env):
        return names - given(start(place, client, **env))

    of_claude = {"claude", "imported", "local", "rule", "user", "auto"}
    assert spared("claude") == of_claude
    assert spared("codex") == {"agents", "codex"}
    assert spared("gemini") == {"gemini", "imported"}
    assert spared("claude", repo.at(repo.root / "web")) == of_claude - {"imported"} | {"nested"}
    assert spared("claude", repo.worktree("side")) == {"user", "auto"}
    assert spared("claude", CLAUDE_CODE_DISABLE_CLAUDE_MDS="1") == set()
    for kind, expected in (("general-purpose", of_claude), ("Explore", set()), ("plugin:other", set())):
        context = context_of(repo.chat().fire("SubagentStart", agent_id="a1", agent_type=kind))
        assert names - given(context) == expected

    settings = {"autoMemoryEnabled": False, "claudeMdExcludes": ["**/rules/*.md"]}
    repo.write({".claude/settings.json": json.dumps(settings), "AGENTS.override.md": "Other rules"})
    repo.write({".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'})
    assert spared("claude") == of_claude - {"auto", "rule"}
    assert spared("codex") == {"codex"}
    assert spared("gemini") == {"agents", "imported"}
    for name in ("CLAUDE.md", "CLAUDE.local.md"):
        (repo.root / name).unlink()
    assert spared("claude") == {"agents", "user"}
    assert repo.json("status")["failures"] == []


def test_what_lies_past_a_clients_limit_or_is_no_file_is_unread(repo):
    repo.pin(FACT)
    repo.write({f"{auto_memory(repo)}/MEMORY.md": "- x\n" * 200 + FACT, "AGENTS.md": "- x\n" * 8192 + FACT})
    repo.write({"CLAUDE.md": b"@pipe.md @CLAUDE.md @~nobody/x @\0 \xff"})
    os.mkfifo(repo.root / "pipe.md")
    assert FACT in start(repo, "claude") and FACT in start(repo, "codex")


def test_a_chat_knows_the_files_as_they_were_at_its_start(repo):
    repo.write({"CLAUDE.md": f"- {FACT}\n- Never log tokens\n"})
    spared, chat = repo.pin(FACT), repo.chat()
    assert "# Memory" not in chat.start()
    repo.pin("Never log tokens")
    assert chat.ask("Go on") == ""
    repo.mem("remember", "--team", "--yes", "Answer briefly")
    repo.pin("Answer briefly")
    repo.mem("forget", "--id", spared, "--yes")
    told = chat.ask("Go on")
    assert "Answer briefly" in told and spared not in told
    assert "# Memory" not in repo.chat().start()
    unrecorded = repo.chat().user("Hello")
    env = {"MB_EPHEMERAL": "1"}
    assert "Memory\n" not in unrecorded.start(env=env) + unrecorded.ask("Go on", env=env)


@pytest.mark.parametrize(("version", "listed", "is_given"), [
    ("2.1.358", FACT, False), ("2.1.358", "Other", True), ("2.1.358", None, True), ("2.1.200", None, True),
])  # fmt: skip
def test_a_fact_comes_late_if_the_transcript_shows_that_the_file_was_not_read(
    repo, version, listed, is_given
):
    repo.write({"AGENTS.md": FACT})
    repo.pin(FACT)
    chat = repo.chat()
    assert FACT not in chat.start() + chat.ask("Hello")
    records = [{"attachment": {"type": "instructions", "files": [{"content": listed}]}}] if listed else []
    records.append({"type": "assistant", "version": version})
    chat.transcript.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records))
    assert (FACT in chat.ask("Go on")) == is_given
    assert FACT not in chat.ask("And on")


def test_forget_names_the_copies_and_leaves_them(repo):
    texts = {
        "web/AGENTS.md": f"# Web\n\n- {FACT}\n",
        "CLAUDE.md": "Use npm, never pnpm\n\n@a.md",
        "a.md": FACT,
    }
    repo.commit(texts)
    repo.write({f"{auto_memory(repo)}/tools.md": "Tools\n\nNever npm, use pnpm."})
    said = repo.mem("forget", "--id", repo.pin(FACT), "--yes")
    named = {os.path.basename(place) for place in re.findall(r"Not reached: (\S+:\d+), which", said)}
    assert named == {"AGENTS.md:3", "a.md:1", "tools.md:3"} and repo.is_clean()
    assert "web/AGENTS.md:3" in repo.refusal("forget", "pnpm", "--yes")
