"""What a chat opens with, and how the bank's lessons, progress and plans reach it."""

import re
import time

import pytest
from transcripts import CodexChat, GeminiChat

from gitmem.stores.bank.focus import focus_in
from gitmem.stores.sessions.left_open import left_open
from gitmem.stores.sessions.markdown import SessionText

HOUR = 3600
KEY = "sk-ant-api03-" + "Zq7x" * 12


def listed(text):
    return re.findall(r"(?m)^## .* — (\w{8})", text)


def headless(repo, prompt):
    return repo.chat().add("user", prompt, entrypoint="sdk-cli").reply("It is done.").stop()


def test_this_branchs_work_comes_first_with_what_it_left_open(repo):
    def chat(hours, branch, prompt, reply="Done."):
        return repo.chat(when=time.time() - hours * HOUR, branch=branch).turn(prompt, reply)

    older = chat(9, "coupons", "Sketch the coupon table", "Sketched. Should codes be unique for each shop?")
    own = chat(8, "coupons", "Add coupon expiry", "Coupons expire. Should they end at midnight UTC or local?")
    newer = [
        chat(3 - n, "main", prompt) for n, prompt in enumerate(("Paint it", "Fix the build", "Bump ruff"))
    ]
    assert listed(repo.chat().start(env={"MB_RECENT_KEEP": "2"})) == [newer[2].id[:8], newer[1].id[:8]]
    repo.git("switch", "-qc", "coupons")
    text = repo.chat().start(env={"MB_RECENT_KEEP": "3"})
    assert listed(text) == [own.id[:8], older.id[:8], newer[2].id[:8]]
    assert re.findall("Left open · (.*)", text) == [
        "The agent asked: Coupons expire. Should they end at midnight UTC or local?"
    ]


def test_a_worktree_opens_with_its_own_sessions(repo):
    other = repo.worktree("other")
    own = other.chat(when=time.time() - HOUR, branch="renamed-since").turn("Add coupon expiry")
    newer = repo.chat().turn("Paint the header")
    assert listed(other.chat().start()) == [own.id[:8], newer.id[:8]]


def test_scripted_calls_take_only_the_places_that_are_left(repo):
    call = headless(repo, "Write a commit message for the walrus")
    assert listed(repo.chat().start()) == [call.id[:8]]
    real = [repo.chat(when=time.time() - n * HOUR).turn(p) for n, p in ((2, "Paint it"), (3, "Add coupons"))]
    for number in range(3):
        repo.chat().turn(f"Review src/file{number}.py for bugs and reply in JSON")
    CodexChat(repo, source="exec").turn("Translate the changelog").fire("Stop")
    GeminiChat(repo, "another").user("<hook_context>Guide</hook_context>\n\nName the release").reply().fire(
        "AfterAgent"
    )
    assert listed(repo.chat().start(env={"MB_RECENT_KEEP": "2"})) == [chat.id[:8] for chat in real]
    text = repo.chat().start(env={"MB_RECENT_KEEP": "9"})
    assert len(re.findall("(?m)^## ", text)) == 6 and "changelog" in text and "Name the release" in text
    assert repo.found("walrus") == [call.id]


def test_a_chat_is_still_listed_behind_hundreds_of_scripted_calls(repo):
    chat = repo.chat(when=time.time() - 9 * HOUR).turn("Add coupons").turn("Let them expire")
    repo.chat(when=time.time() - 8 * HOUR).turn("Paint it")
    for number in range(510):
        repo.chat().add("user", f"Review this file now: src/file{number}.py").reply("It is fine.")
    repo.mem("import", str(chat.transcript.parent))
    first, *others = listed(repo.chat().start())
    assert first == chat.id[:8] and len(others) == 1


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        (["reply: The cart rounds once. All tests pass."], ""),
        (["reply: Done. Is there anything else?"], ""),
        (["stopped: API error 529", "reply: It works."], ""),
        (["reply: Starting.", "stopped: API error 529"], 'The last turn broke off (API error 529): "Port the cart"'),
        (["ran: `pytest -q` → exit 1: boom"], "Its last command failed (exit 1): pytest -q"),
        (["turn: 1"], 'The last turn did not finish: "Port the cart"'),
        (["reply: On it.", "ran: `make` → no result"], 'The last turn did not finish: "Port the cart"'),
        (["ran: `grep -r walrus` → exit 1"], ""),
        (["reply: I changed cart.py. Commit it?"], "The agent asked: I changed cart.py. Commit it?"),
        (["reply: Ported. Next steps: - Add the index - Drop the table"], "Still to do: Add the index. Drop the table."),
        (["reply: Ported. ## Remaining work 1. Add the index."], "Still to do: Add the index."),
        (["reply: Ported. The docs still need a page."], "Still to do: The docs still need a page."),
        (["reply: Ported. Next steps: none."], ""),
        (["reply: Ok.\n\n## Summary\n### Open questions\n- Which zone?\n### Files"], "Open in its summary: Which zone?"),
    ],
)  # fmt: skip
def test_what_counts_as_left_open(details, expected):
    turn = '- 10:00 — User: "Port the cart" · tools: (none) · files: (none)\n'
    assert left_open(SessionText({}, turn + "".join(f"  - {line}\n" for line in details))) == expected


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("**Current phase:** not set\n**Focus:** —\n**Blockers:** None.\n\n## Plans\n- One", ""),
        ("**Focus:** <what you work on>\n**Blockers:**\n\n## Metrics", ""),
        ("- **FOCUS**: tax\n  and rounding\n- **Owner:** me\n\nOther text", "Focus: tax and rounding"),
        ("## Current focus\n\nTax\n\n## Blockers\n- No key\n- No disk\n## Old\nx", "Focus: Tax\nBlockers: No key; No disk"),
        ("```\nFocus: code\n```\nBlockers: none of the keys work", "Blockers: none of the keys work"),
    ],
)  # fmt: skip
def test_reading_the_focus(status, expected):
    assert focus_in(status) == expected


def test_the_banks_focus_comes_as_it_is_now(repo):
    assert "Focus" not in repo.chat().start()
    status = (
        f"\ufeff**Focus:** payment retries <private>zanzibar</private>\r\n**Blockers:** {KEY} expired\r\n"
    )
    repo.write({".memory-bank/status.md": status})
    wanted = "> Focus: payment retries [PRIVATE]\n> Blockers: [REDACTED] expired"
    assert repo.chat().start().endswith(wanted)
    repo.mem("flush")
    assert repo.chat().start().endswith(wanted)
    (repo.root / ".memory-bank/status.md").unlink()
    assert "Focus" not in repo.chat().start()


LESSON = "### L-001: Freeze the clock in coupon tests\nTwo coupon tests failed around midnight in zanzibar.\n"
BANK = {
    ".memory-bank/lessons.md": f"# Lessons\n\n## Testing\n\n{LESSON}\n### Seed data\n<private>walrus\n"
    f"### Narwhal\n</private>Prices need {KEY} cents.\n",
    ".memory-bank/progress.md": "# Progress\n\n## 2024-03-01\n\n### Auto-capture 2024-03-01 (session 3f9a1c07)\n"
    "- Session ended without an explicit /mb done\n\n### Invoices\n- Moved the invoices to parquet\n",
    ".memory-bank/plans/done/2024-02-01_search.md": "# Search\n<!-- template hint -->\nUse trigram indexes.\n",
}


def test_lessons_progress_and_plans_are_recalled_as_notes(repo):
    other = repo.worktree("other")
    repo.write(BANK)
    for word, source in (("midnight", "lessons.md"), ("trigram", "plans/done/2024-02-01_search.md"),
                         ("parquet", "progress.md")):  # fmt: skip
        (hit,) = repo.json("recall", word)
        assert (hit["kind"], hit["source"], hit["session"]) == ("note", source, None)
        assert word in (shown := repo.mem("show", hit["id"])) and "Prices" not in shown
    assert hit["when"] < "2024-03-02" and repo.json("status")["notes"] == 0
    assert repo.json("recall", "walrus narwhal explicit template") == other.json("recall", "midnight") == []
    assert "[REDACTED] cents" in repo.mem("recall", "--full", "prices")

    question = "Why did the coupon tests fail around midnight?"
    assert "zanzibar" in repo.chat().ask(question)
    repo.write({".memory-bank/lessons.md": LESSON.replace("zanzibar", "<private>zanzibar</private>")})
    text = repo.chat().ask(question)
    assert "midnight" in text and "zanzibar" not in text
    assert repo.json("recall", "prices") == []


def test_a_progress_entry_does_not_repeat_its_sessions_row(repo):
    chat = repo.remember("Move the invoices to parquet", "The invoices are parquet files.")
    repo.mem("done", "--session", chat.id, "-m", "Invoices in parquet\nChosen for its columnar layout")
    assert repo.found("invoices parquet") == [chat.id]
    assert [hit["source"] for hit in repo.json("recall", "columnar")] == ["progress.md"]
    assert chat.ask("Why did we choose a columnar layout for the parquet invoices?") == ""


def test_a_hook_leaves_a_long_changed_journal_to_the_worker(repo):
    entry = "### Invoices\n- Moved the invoices to parquet in zanzibar\n" + "\n" * 100_000
    question = "Why did we move the invoices to parquet?"
    repo.write({".memory-bank/progress.md": entry})
    assert repo.json("recall", "parquet") and "zanzibar" in repo.chat().ask(question)
    repo.write({".memory-bank/progress.md": entry.replace("zanzibar", "the warehouse")})
    assert "zanzibar" not in repo.chat().ask(question)
    repo.mem("flush")
    assert "the warehouse" in repo.chat().ask(question)
