"""What reaches tracked files: no prompt and no reply, unless the user tracks sessions."""

import json
import time

import pytest
from harness import code
from progress_chain import PROGRESS, chain_holds

from gitmem.base.settings import Settings
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork.account import Account
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session

PROMPT = "My zebra boss is hopeless, so please fix the tax rounding before he sees it on Monday"
REPLY = "We decided to round tax once per order, because your zebra boss checks the totals."
RECENT, CHECKLIST = ".memory-bank/session/_recent.md", ".memory-bank/checklist.md"


def summary(changed="(none)", decided="(none)", left="(none)"):
    return f"### What changed\n{changed}\n### Decisions\n{decided}\n### Open questions\n{left}\n### Files\n(none)"


def worked(repo, name, days=0, **env):
    chat = repo.chat(when=time.time() - days * 86400 if days else None)
    chat.user(PROMPT).write("tax.py", code(name)).reply(REPLY).stop().user("And the zebra holiday?").end(
        env=env
    )
    repo.mem("flush")
    return chat


def published(repo):
    """Everything that a push would publish, once the bank is committed."""
    repo.mem("commit", "--force")
    assert repo.is_clean()
    return repo.git("log", "-p", "--format=%B", "main", "--", ".memory-bank", ":!.memory-bank/session/2*")


@pytest.mark.parametrize("tracking", [False, True])
def test_no_command_quotes_a_chat_unless_sessions_are_tracked(repo, tracking):
    repo.git("config", "gitmem.trackSessions", str(tracking))
    repo.write({RECENT: ""})
    repo.git("add", "-f", RECENT)
    first, second, _ = (worked(repo, name, days=60) for name in ("one", "two", "three"))
    repo.commit(message="Round tax per order")
    for command in ("update", "recent --rebuild", f"recap {first.id}", f"done --session {second.id}", "done"):
        repo.mem(*command.split())
        repo.mem("commit", "--force")
    assert "Wrote 1 note" in repo.mem("consolidate", "--apply")
    assert ("zebra" in published(repo).lower()) == tracking
    (note,) = repo.root.glob(".memory-bank/notes/*.md")
    assert 5 <= len(note.read_text().splitlines()) <= 15
    assert tracking or ("Committed: Round tax per order" in note.read_text() and "tax.py" in note.read_text())
    assert ("Unfinished" in repo.read(CHECKLIST)) == tracking
    repo.mem("update", MB_TRACK_SESSIONS="off")
    assert "zebra" not in repo.read(CHECKLIST)


def test_a_model_that_copies_the_prompt_loses_that_line(repo, model):
    model.on(
        "summary", summary(f"- {PROMPT}\n- Tax is rounded per order", left=f'- Asked "{PROMPT.upper()}"')
    )
    notes = [{"title": "Round once", "body": f"- {PROMPT}\n- Lines drift"}, {"title": PROMPT, "body": "- So"}]
    model.on("notes", json.dumps(notes)).on("recap", f"- {PROMPT}\n- Rounded it")
    first, _ = worked(repo, "one"), worked(repo, "two")
    repo.commit()
    repo.mem("recap", first.id)
    repo.mem("consolidate", "--apply", "--days", "0")
    repo.mem("done")
    text = published(repo)
    assert "zebra" not in text.lower() and all(
        kept in text for kept in ("per order", "Lines drift", "Rounded it")
    )


@pytest.mark.parametrize("capture", ["defer", "auto"])
def test_a_summary_gives_a_real_entry_which_done_replaces(repo, model, capture):
    repo.env["MB_AUTO_CAPTURE"] = capture
    chat = worked(repo, "one")
    repo.mem("update")
    entry = f"### Webhook retries (session {chat.id[:8]})\n- Webhook retries\n- Decided: Five attempts"
    assert entry in repo.read(PROGRESS) and "Auto-capture" not in repo.read(PROGRESS) and chain_holds(repo)
    repo.mem("done", "-m", "Round the tax")
    assert repo.read(PROGRESS).count("### ") == 1 and "### Round the tax" in repo.read(PROGRESS)
    assert chain_holds(repo) and repo.json("status")["deferred"] == 0


def test_a_session_that_changed_and_decided_nothing_gets_no_entry(repo, model):
    model.on("summary", summary("- No changes were made.", "- None", "- Is the tax right?"))
    chat = repo.remember("How is tax rounded?", "Per line.").end()
    repo.remember("What have we decided?", "Little.").end(env={"MB_SUMMARY_BACKEND": "none"})
    repo.mem("flush")
    assert "done -m" in repo.mem("done") and repo.read(PROGRESS) == "# Progress\n"
    assert chat.id[:8] not in repo.read(".memory-bank/status.md") and repo.json("status")["deferred"] == 0
    chat.user("Change it").write("tax.py", code("tax")).reply("Done.").stop().end(
        env={"MB_SUMMARY_BACKEND": "none"}
    )
    repo.mem("flush")
    assert "1 progress stub" in repo.mem("update")
    model.on("summary", summary("- Tax is rounded per order"))
    repo.mem("summarize", chat.id)
    repo.mem("update")
    assert repo.read(PROGRESS).count("### ") == 1 and "### Tax is rounded" in repo.read(PROGRESS)


def account_of(request, said):
    session = Session.new("a", "claude", "Dev", ".", imported=False)
    log = f'## Live log\n- 09:00 — User: "{request}" · tools: (none) · files: (none) · ok\n'
    session.text = SessionText.parse(f"---\nsession_id: a\n---\n\n{log}\n## Summary\n{said}\n")
    return Account(Workspace(None, None, Settings({}, {})), session)


def test_what_counts_as_news_and_as_a_quotation():
    for nothing in (
        "(none)",
        "- None.",
        "- N/A",
        "- No code changes",
        "- Nothing was changed",
        "- None — a question",
    ):
        assert not account_of("Why?", summary(nothing, nothing)).has_news, nothing
    for news in (
        "- No retries on a 400",
        "- None of the caches expire",
        "- No changes to the schema until May",
    ):
        assert account_of("Why?", summary(decided=news)).has_news, news
    request = "我的老板真的很让人头疼所以请在星期一之前把税金的四舍五入修好"
    for start in (0, 1):
        assert account_of(request, summary(f"- {request[start:]}\n- 修好了税金")).outcomes == ["修好了税金"]


@pytest.mark.parametrize("main_goes_on", [False, True])
def test_branches_that_ran_done_merge_where_there_are_no_drivers(repo, model, main_goes_on):
    repo.mem("done", "-m", "Begun")
    if not main_goes_on:
        repo.git("rm", "-q", ".memory-bank/.gitattributes")  # as in a bank that another tool made
    repo.commit()
    entries = []
    for branch in ("one", "two"):
        repo.git("checkout", "-q", "-b", branch, "main")
        model.on("notes", f'[{{"title": "Trap {branch}", "body": "Mind the {branch} cache."}}]')
        repo.build("Add it", f"{branch}.py", code(branch)).end()
        repo.mem("flush")
        before = repo.read(PROGRESS)
        assert "waiting: 1 note" in repo.mem("done", "-m", f"Finished {branch}\nTests pass")
        repo.mem("done", "-m", f"Tidied {branch}\nTests pass")
        entries.append(repo.read(PROGRESS).removeprefix(before).strip())
        repo.commit()
    repo.git("checkout", "-q", "main")
    if main_goes_on:
        repo.mem("done", "-m", "Released")
        repo.commit()
    forge = repo.clone(repo.root, "forge")
    for branch in ("one", "two"):
        forge.git("merge", "-q", "--no-edit", f"origin/{branch}")
    assert all(entry in forge.read(PROGRESS) for entry in entries) and chain_holds(forge)

    # Merged the other way round, a branch's entries come before those that main has chained since.
    repo.git("checkout", "-q", "two")
    repo.git("merge", "-q", "--no-edit", "one", "--")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "two")
    assert "progress_chain=ok" in repo.mem("drift", code=None)
    repo.mem("update")
    status = repo.read(".memory-bank/status.md")
    assert all(
        status.count(f" — {did} {name}\n") == 1 for did in ("Finished", "Tidied") for name in ("one", "two")
    )
    assert chain_holds(repo) and "index_sync=ok" in repo.mem("drift", code=None)
    assert "up to date" in repo.mem("update")
    repo.write({PROGRESS: repo.read(PROGRESS).replace("Tidied one", "Broke one")})
    assert "progress_chain=critical" in repo.mem("drift", code=None)
