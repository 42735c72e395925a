import json
import time

import pytest
from memory_bank_sample import FILES
from progress_chain import PROGRESS, chain_holds

BANK = ".memory-bank"
REDIS = (
    "# Session cache\n## New knowledge\nThe session cache for checkout lives in Redis with hourly expiry.\n"
)
POSTGRES = "# Session cache\nThe session cache for checkout no longer lives in Redis; hourly expiry is in Postgres.\n"


class TestConflicts:
    @pytest.fixture(autouse=True)
    def bank(self, repo):
        stub = "\n## 2026-01-0{0}\n\n### Auto-capture 2026-01-0{0} (session 0000000{0})\n- core files were not actualized\n"
        repo.commit({
            f"{BANK}/notes/2026-01-01_redis.md": REDIS, f"{BANK}/notes/2026-02-01_postgres.md": POSTGRES,
            f"{BANK}/notes/a.md": "# Mail\nAnother notable mail template lives in the knot folder.\n",
            f"{BANK}/notes/b.md": "# Mail\nAnother notable mail template lives in the knot folder <private>no longer</private>.\n",
            f"{BANK}/lessons.md": "\ufeff# Уроки\r\n\r\n### Очередь\r\nОчередь заказов работает через RabbitMQ\r\n\r\n### Тесты\r\nЗамораживай часы",
            PROGRESS: "# Progress\n" + stub.format(1) + stub.format(2) + "\n## 2026-03-01\n\n### Очереди\n- Очередь заказов больше не работает через RabbitMQ\n",
        })  # fmt: skip

    def pairs(self, repo):
        return sorted([entry["label"] for entry in found["entries"]] for found in repo.json("conflicts"))

    def test_notes_single_lessons_and_progress_in_both_languages(self, repo):
        assert self.pairs(repo) == [
            ["lessons.md#Очередь", "progress.md#Очереди"],
            ["notes/2026-01-01_redis.md", "notes/2026-02-01_postgres.md"],
        ]
        assert 'marker "no longer"' in repo.mem("conflicts") and repo.is_clean()

    def test_the_judges_suggestion_settles_a_pair(self, repo, model):
        said = repo.mem("conflicts", "--judge")
        marker = f"[SUPERSEDED: {time.strftime('%Y-%m-%d', time.gmtime())} -> notes/2026-02-01_postgres.md]"
        assert (
            marker in said and said.count("SUPERSEDED") == 1 and len(model.calls()) == 2 and repo.is_clean()
        )
        model.on("judge", "REJECTED, not CONFIRMED")
        assert "SUPERSEDED" not in repo.mem("conflicts", "--judge")
        repo.write({f"{BANK}/notes/2026-01-01_redis.md": f"{REDIS}\n{marker}\n"})
        assert len(self.pairs(repo)) == 1


class TestConsolidate:
    @pytest.fixture
    def chats(self, repo):
        def chat(days, prompt, path, reply):
            made = repo.chat(when=time.time() - days * 86400).user(f"Please look at the {prompt} again")
            made.call("Read", file_path=str(repo.root / "README.md")).result().call(
                "Edit", file_path=str(repo.root / path)
            )
            return made.result().reply(f"Let me look. {reply} All tests pass.").stop().end()

        made = [
            chat(
                60,
                "tax rounding",
                "tax.py",
                "We decided to round tax once per order, because line rounding drifts.",
            ),
            chat(50, "tax rounding", "tax.py", "Tax rounding now goes half up instead of half even."),
            chat(55, "logo colours", "logo.svg", "The logo is teal."),
            chat(1, "tax rounding", "tax.py", "Tax rounding has a test."),
        ]
        repo.mem("flush")
        repo.commit({PROGRESS: "# Progress\n\n## 2026-01-01\n\n### Real\n- Stays\n"})
        return made

    def test_a_dry_run_writes_nothing(self, repo, chats):
        (planned,) = repo.json("consolidate")
        assert planned["sessions"] == [chats[0].id, chats[1].id] and repo.is_clean()
        assert repo.json("consolidate", "--days", "100") == [] and not (repo.sessions / "archive").exists()

    def test_apply(self, repo, chats):
        texts = [chat.text for chat in chats]
        repo.mem("consolidate", "--apply", MB_TRACK_SESSIONS="1")
        (note,) = (repo.root / BANK / "notes").glob("*.md")
        text = note.read_text()
        assert 5 <= len(text.splitlines()) <= 15 and "once per order" in text and "half up" in text
        assert "Let me" not in text and "tests pass" not in text
        assert [chat.file.parent.name for chat in chats] == ["archive", "archive", "session", "session"]
        assert [chat.text for chat in chats] == texts and chats[0].id in repo.found("drifts")
        progress, archive = repo.read(PROGRESS), repo.read(f"{BANK}/progress-archive.md")
        assert (
            [chat.id in archive for chat in chats]
            == [chat.id not in progress for chat in chats]
            == [True, True, False, False]
        )
        assert "### Real\n- Stays" in progress and chain_holds(repo)
        assert "Nothing to consolidate" in repo.mem("consolidate", "--apply")

    def test_a_run_that_broke_off_is_finished_by_the_next(self, repo, chats):
        (repo.sessions / "archive").write_text("in the way")
        repo.refusal("consolidate", "--apply")
        (repo.sessions / "archive").unlink()
        repo.mem("consolidate", "--apply")
        assert len(list((repo.root / BANK / "notes").glob("*.md"))) == 1
        assert repo.read(f"{BANK}/progress-archive.md").count("Auto-capture") == 2
        assert chats[1].file.parent.name == "archive" and chain_holds(repo)


def test_shared_wording_joins_no_sessions(repo):
    for number in range(64):
        topic = f"topic{'abcdefgh'[number % 8]}"
        chat = repo.chat(when=1.7e9).user(
            f"Please review and improve the handling of {topic} in the service layer"
        )
        chat.reply(f"I reviewed the handling and improved validation, logging and errors for {topic}.")
    repo.mem("import", chat.transcript.parent)
    assert [len(cluster["sessions"]) for cluster in repo.json("consolidate")] == [8] * 8


def test_prune_moves_only_empty_sessions(repo):
    name = "2026-01-01_0900_deadbeef.md"
    empty = '---\nsession_id: deadbeef\n---\n\n## Live log\n- 09:00 — User: "" · tools: (none) · files: (none) · ok\n'
    repo.write(FILES | {f"{BANK}/session/{name}": empty})
    assert "stubs=1 substantive_kept=2" in repo.mem("prune") and (repo.sessions / name).exists()
    repo.mem("prune", "--apply")
    assert (repo.sessions / "archive/stubs" / name).read_text() == empty and "stubs=0" in repo.mem("prune")


class TestSearchAndContext:
    @pytest.fixture(autouse=True)
    def bank(self, repo):
        repo.write({
            f"{BANK}/notes/2026-01-01_a.md": "---\r\ntags:\r\n  - timeZones\r\n---\r\n# Coupons\r\n<private>coupon\r\nwalrus</private>\r\nA coupon lasts (30) days",
            f"{BANK}/notes/archive/old.md": "---\ntags: [time-zones\n---\nOld coupon\n",
            f"{BANK}/lessons.md": "### L-007: Freeze time\n<private>\n### L-008: walrus\n</private>\n",
            f"{BANK}/status.md": "# Status\nFocus <private>walrus</private> api_key=abcd1234efgh\n",
            f"{BANK}/codebase/stack.md": "# Stack\nPython\nand more\n",
        })  # fmt: skip

    def test_search(self, repo):
        assert (
            repo.mem("search", "COUPON")
            == "=== notes/2026-01-01_a.md ===\n5:# Coupons\n8:A coupon lasts (30) days\n\n"
        )
        assert "old.md" in repo.mem("search", "--include-archived", "--tag", "TimeZones")
        assert (
            "walrus" not in repo.mem("search", "--tag", "time-zones") and repo.json("search", "walrus") == []
        )
        assert "MB_SHOW_PRIVATE" in repo.refusal("search", "--show-private", "walrus", code=2)
        assert "7:walrus" in repo.mem("search", "--show-private", "walrus", MB_SHOW_PRIVATE="1")

    def test_context(self, repo):
        said = repo.mem("context")
        assert (
            said.startswith("=== [MEMORY BANK: ACTIVE] ===")
            and "(30) days" in said
            and "stack.md: Python" in said
        )
        assert "walrus" not in said and "abcd1234" not in said and "and more" in repo.mem("context", "--deep")

    def test_index_json(self, repo):
        repo.write({f"{BANK}/index.json": "{broken"})
        repo.mem("index")
        catalog = json.loads(repo.read(f"{BANK}/index.json"))
        assert catalog["notes"][0] == {
            "path": "notes/2026-01-01_a.md", "type": "note", "tags": ["time-zones"], "importance": None,
            "summary": "A coupon lasts (30) days", "has_private": True, "archived": False,
        }  # fmt: skip
        assert catalog["lessons"] == [{"id": "L-007", "title": "Freeze time"}]
        assert repo.read(f"{BANK}/index.json.bak") == "{broken" and "up to date" in repo.mem("index")


def test_other_memory_tools_are_noticed_and_left_alone(repo):
    config = repo.home / ".memsearch/config.toml"
    config.parent.mkdir()
    config.write_text("[embedding]\nprovider = 'onnx'\n")
    assert "\n[plugins.claude-code.summarize]\nenabled = false\n" in repo.mem("doctor")
    assert config.read_text() == "[embedding]\nprovider = 'onnx'\n"
    config.write_text("[plugins.claude-code.summarize]\r\nenabled = false\r\n")
    hooks = {"hooks": {"Stop": [{"hooks": [{"command": "~/.claude/hooks/mb-session-turn.sh"}]}]}}
    repo.write({".claude/settings.json": json.dumps(hooks)})
    assert (
        "twice" in repo.mem("init")
        and "twice" in repo.mem("doctor")
        and "memsearch" not in repo.mem("doctor")
    )
