"""Where a session's title comes from, and what never reaches it."""

import json

import pytest
from transcripts import CodexChat, GeminiChat

from gitmem.stores.sessions.documents import document
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import Turn

SUMMARY = "## Summary\n### What changed\n- Coupons expire at `00:00` UTC.\n### Decisions\n(none)\n"
COMMIT = "`git commit -m \"$(cat <<'EOF' Round tax once The lines drifted. EOF )\"` → ok (commit 1234567)"
LOG = "Traceback (most recent call last): File cart.py, line 3 KeyError: 'price'"


@pytest.mark.parametrize(
    ("requests", "more", "title"),
    [
        (["hi", "/review", "ok, can you speed up the checkout page? It is slow."], "", "speed up the checkout page"),
        (["Implement the following plan: # Plan: Use Redis in carts ## Context Slow"], "", "Use Redis in carts"),
        (["[approved plan] Split the Cart"], "", "Split the Cart"),
        (["Speed up the cart"], "  - plan: # Cache the prices\n\n    They are slow.\n", "Cache the prices"),
        (["/shop:migrate the orders table"], "", "migrate the orders table"),
        (["The import dies with cart.go:12:3: undefined: x"], "", "The import dies with"),
        ([LOG], "  - reply: Let me look. Gift cards have no price.\n", "Gift cards have no price"),
        (["fix the tests", "commit it"], f"  - ran: {COMMIT}\n", "Round tax once"),
        (["go on"], '  - ran: `git commit -qam "Round tax once" && git push` → exit 1 (commit 1234567)\n', "Round tax once"),
        (["go on"], '  - ran: `git commit -m"Make the Stripe hook retry"` → ok (commit 1234567)\n', "Make the Stripe hook retry"),
        (["go on"], f"  - ran: {COMMIT.replace('The lines drifted.', 'Signed-off-by: Dev')}\n", "Round tax once"),
        (["Look into the coupons"], SUMMARY, "Coupons expire at 00:00 UTC"),
        (["<private>Fire the zebra team.</private>", "Rename the staff table"], "", "Rename the staff table"),
        (["hi"], "", "hi"),
    ],
)  # fmt: skip
def test_a_title_is_made_from_the_stored_text(requests, more, title):
    session = Session.new("chat", "claude", "", "", imported=True)
    session.text = SessionText({}, "".join(Turn("09:14", text).render() for text in requests) + more)
    assert document(session, "").entry.title == title


def titles(repo):
    return sorted(row["title"] for row in repo.json("log"))


def test_each_clients_own_title_is_taken(repo):
    chat = repo.chat().user("Look at the cart").add("assistant", "Done.", uuid="last")
    chat.add("summary", "", summary="Cart review", leafUuid="last")
    chat.add("summary", "", summary="Another chat", leafUuid="elsewhere").stop()
    assert titles(repo) == ["Cart review"]
    chat.add("ai-title", "", aiTitle="Cart totals").turn("Go on")
    assert titles(repo) == ["Cart totals"]
    chat.add("custom-title", "", customTitle="Mine\n- key ghp_" + "a1B2c3" * 6).turn("And on")
    chat.add("ai-title", "", aiTitle="Cart totals").turn("More")
    assert titles(repo)[0].startswith("Mine") and not repo.places_holding("a1B2c3" * 6)

    GeminiChat(repo, "gemini").user("Build it").reply().add({"$set": {"summary": "A release build"}})
    CodexChat(repo, thread="codex").turn("Ship it")
    names = [("codex", "Old"), ("codex", "Deploy script"), ("other", "Another chat")]
    lines = (json.dumps({"id": thread, "thread_name": name}) + "\n" for thread, name in names)
    (repo.home / ".codex/session_index.jsonl").write_text("".join(lines))
    repo.mem("import")
    assert titles(repo)[:2] == ["A release build", "Deploy script"]
    assert "> Deploy script\n" in str(repo.chat().start()).replace("\\n", "\n")


@pytest.mark.parametrize("withheld", ["private", "off the record", "by hand", "forgotten"])
def test_a_clients_title_cannot_repeat_what_is_withheld(repo, withheld):
    chat = repo.chat()
    chat.turn("Rename the staff table")
    chat.user(
        "It is for <private>the layoffs</private>" if withheld == "private" else "It is for the layoffs"
    )
    chat.reply("Done.").add("ai-title", "", aiTitle="Prepare zebra cuts")
    chat.stop(env={"MB_NO_MEMORY": "1"} if withheld == "off the record" else None)
    if withheld == "by hand":
        chat.hand_edit("the layoffs", "a report")
    elif withheld == "forgotten":
        repo.mem("forget", "--id", f"{chat.id}:2", "--yes")
    chat.add("ai-title", "", aiTitle="Prepare zebra cuts").turn("Go on")
    assert titles(repo) == ["Rename the staff table"]
    assert "zebra" not in chat.text
