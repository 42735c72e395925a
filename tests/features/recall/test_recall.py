import re
import time

import pytest

DAY = 86400


@pytest.fixture
def chats(repo):
    tax = repo.chat(when=time.time() - 20 * DAY).user("Why is the total off by a cent?")
    tax.write("shop/tax.py", "RATE = 20\n").reply(
        "Rounding happens once per order now, in roundOrderTax."
    ).stop()
    hooks = repo.chat(branch="feature/hooks").turn("Add webhook retries", "Five attempts, with backoff.")
    return tax, hooks.turn("修复用户身份验证gen-itgc后", "Fixed. " + "The webhook is fine. " * 30)


def test_rows_are_compact_and_expand_without_a_query(repo, chats):
    (row,) = repo.mem("recall", "retry", "webhooks").splitlines()
    name, age, summary, source = row.split(" · ")
    assert len(row) <= 160 and name.startswith(chats[1].id[:8]) and re.fullmatch(r"\d+[sm]", age)
    assert "webhook" in summary and source == f"session/{chats[1].file.name}"
    expanded = repo.mem("recall", "--expand", name)
    assert "Five attempts" in expanded and "Fixed." not in expanded
    assert "Five attempts" in repo.mem("recall", "--full", "retry")


def test_json_has_the_contracts_keys(repo, chats):
    (hit,) = repo.recall("rounding")
    assert list(hit) == [
        "id",
        "kind",
        "session",
        "when",
        "branch",
        "author",
        "summary",
        "source",
        "superseded",
        "fate",
        "commits",
        "reversed_by",
        "title",
    ]
    assert (hit["kind"], hit["session"], hit["branch"], hit["author"]) == (
        "session",
        chats[0].id,
        "main",
        "Dev",
    )


def test_identifiers_paths_and_cjk(repo, chats):
    assert all(repo.found(query) == [chats[0].id] for query in ("roundOrderTax", "tax.py", "shop/tax.py"))
    assert all(repo.found(query) == [chats[1].id] for query in ("用户", "用户身份", "itgc"))


def test_no_query_is_a_syntax_error(repo, chats):
    for query in ('"', "NOT", "a:b", "C++", "*", "(", "NEAR(", "-x", "", "%", "\udcff"):
        assert isinstance(repo.recall(query), list)
    assert repo.mem("recall", "xylophone") == "no matches for: xylophone\n"
    assert "limit" in repo.refusal("recall", "a" * 100_001, code=2)


def test_filters(repo, chats):
    tax, hooks = (chat.id for chat in chats)
    assert (
        repo.found("total webhook", "--since", "7d") == repo.found("", "--branch", "feature/hooks") == [hooks]
    )
    assert repo.found("total webhook", "--since", "2020-01-01", "--file", "shop") == [tax]
    assert repo.recall("", "--file", "tax.py", cwd=repo.root / "shop")[0]["session"] == tax
    assert (
        len(repo.found("total webhook", "-k", "1"))
        == len(repo.recall("total webhook", MB_RECALL_LIMIT="1"))
        == 1
    )
    assert "2026-11-02" in repo.refusal("recall", "--since", "01/02/2026", "x", code=2)


def test_log_and_show(repo, chats):
    assert [hit["session"] for hit in repo.json("log")] == [chats[1].id, chats[0].id]
    for name in (chats[0].id, chats[0].id[:6], repo.json("log")[1]["id"]):
        assert "Why is the total off" in repo.mem("show", name)
    assert "unknown id" in repo.refusal("show", "nothing", code=3)
    repo.refusal("recall", "--expand", f"{chats[0].id}:9", code=3)


def test_superseded_entries_come_last_and_only_the_marked_item_is_marked(repo):
    mark = "[SUPERSEDED: 2026-01-01 -> notes/new.md]"
    repo.write({
        ".memory-bank/notes/old.md": f"# Cache backend\n{mark}\nThe cache backend is a Redis cache.\n",
        ".memory-bank/notes/new.md": "# Storage\nAmong other things, the cache is in Postgres.\n",
        ".memory-bank/notes/mixed.md": f"# Mail\n- Send with Mailgun {mark}\n- Templates are in Jinja\n",
    })  # fmt: skip
    first, last = repo.mem("recall", "cache").splitlines()
    assert "notes/new.md" in first and "⊘" not in first and "⊘" in last
    assert [repo.recall(word)[0]["superseded"] for word in ("mailgun", "jinja")] == [True, False]


def test_notes_follow_their_files_and_their_worktree(repo):
    side = repo.worktree("side")
    repo.write(
        {".memory-bank/notes/a.md": "\ufeff---\r\ntags: [zoo]\r\n---\r\n# Walrus\r\nEats clams\x1b[2J.\r\n"}
    )
    (hit,) = repo.recall("clams")
    assert (hit["kind"], hit["session"]) == ("note", None) and side.found("clams") == []
    assert repo.mem("show", hit["id"]).endswith("# Walrus\nEats clams.\n")
    repo.write({".memory-bank/notes/a.md": "# Walrus\nEats <private>clams</private>.\n"})
    assert repo.found("clams") == repo.places_holding("clam") == []


def test_a_row_tells_request_from_reply_and_its_source_opens(repo):
    repo.remember("How often does the webhook retry?", "Seven times.")
    (hit,) = repo.recall("webhook")
    assert hit["summary"] == "How often does the webhook retry? → Seven times."
    assert "Seven times." in repo.mem("show", hit["source"])


def test_finding_nothing_says_where_else_to_look(repo, chats):
    repo.mem("done", "-m", "Chose Stripe over Adyen <private>and Mollie</private>")
    repo.write({".memory-bank/checklist.md": "- [ ] Ask Klarna\n"})
    assert repo.mem("recall", "klarna").endswith("`git mem search` finds it in checklist.md\n")
    repo.write({".memory-bank/lessons.md": "<private>Mollie</private>\n"})
    assert repo.mem("recall", "mollie") == "no matches for: mollie\n"
    assert repo.mem("log", "--branch", "nope") == "no sessions pass those filters\n"


def test_outside_a_repository_and_before_init(plain, tmp_path):
    assert "git init" in plain.refusal("recall", "x", cwd=plain.home)
    assert all(
        "git mem init" in plain.refusal(name) for name in ("log", "status", "flush", "import", "restore")
    )
    assert "git mem init" in plain.mem("doctor", code=1)
    assert not plain.state.exists()


def test_the_global_flags(repo, chats):
    assert "memory is off" in repo.refusal("--no-memory", "recall", "webhook")
    assert "webhook" in repo.mem("--ephemeral", "recall", "webhook")
    assert "forbid" in repo.refusal("--ephemeral", "import")
