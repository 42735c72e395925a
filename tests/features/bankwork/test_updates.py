"""update and done, with no model."""

import pytest

STATUS, CHECKLIST, PROGRESS = (f".memory-bank/{name}.md" for name in ("status", "checklist", "progress"))


def ended(repo, prompt="Add retries to the webhook"):
    chat = repo.chat().user(prompt).write("hooks.py", "MAX_ATTEMPTS = 5\n").reply("It retries now.").stop()
    repo.commit(message="Retry webhooks")
    chat.end()
    repo.mem("flush")
    return chat


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_update_touches_only_its_blocks(repo, start, end):
    own = start + "# Статус\n\nOur own words.\n".replace("\n", end)
    repo.commit({STATUS: own})
    chat = ended(repo)
    assert "status.md" in repo.mem("update")
    status = repo.read(STATUS)
    assert status.startswith(own) and status.count("\n") == status.count(end)
    assert "Retry webhooks" in status and chat.id[:8] in status and chat.id[:8] in repo.read(PROGRESS)
    repo.commit(message="Update the bank")
    assert "up to date" in repo.mem("update") and repo.is_clean()


def test_open_questions_are_listed_once(repo, model):
    model.on(
        "summary",
        "### What changed\n- A\n### Decisions\n- B\n### Open questions\n- Who owns alerts?\n### Files\n- c",
    )
    ended(repo)
    repo.mem("update")
    (line,) = [line for line in repo.read(CHECKLIST).splitlines() if "Who owns alerts?" in line]
    repo.write({CHECKLIST: repo.read(CHECKLIST).replace(line + "\n", "")})
    repo.mem("update")
    assert "alerts" not in repo.read(CHECKLIST)


def test_only_prose_conflicts_in_a_merge(repo):
    for branch in ("one", "two"):
        repo.git("checkout", "-q", "-b", branch, "main")
        repo.write({STATUS: repo.read(STATUS).replace("\n", f"\nFocus on {branch}\n", 1)})
        repo.mem("done", "-m", f"Finished {branch}")
        repo.mem("update")
        repo.commit()
    repo.git("merge", "one", code=1)
    conflict, _, rest = repo.read(STATUS).partition(">>>>>>> theirs")
    assert "Focus on one" in conflict and "Focus on two" in conflict
    assert "Finished one" in rest and "Finished two" in rest and "<<<" not in rest


def test_a_broken_block_stops_it_before_any_write(repo):
    ended(repo)
    repo.commit({CHECKLIST: "# Checklist\n<!-- gitmem-open -->\n- mine\n"})
    assert "checklist.md:2" in repo.refusal("update") and repo.is_clean()


@pytest.mark.parametrize("capture", ["defer", "auto"])
def test_done_replaces_the_stub(repo, capture):
    repo.env["MB_AUTO_CAPTURE"] = capture
    chat = ended(repo)
    message = "Retry webhooks\nFive attempts, with token=ghp_" + "a1B2" * 9 + " <private>for Ann</private>"
    repo.mem("done", "-m", message)
    progress = repo.read(PROGRESS)
    assert progress.count("### ") == 1 and "Five attempts" in progress and "Auto-capture" not in progress
    assert "ghp_" not in progress and "for Ann" not in progress and "Retry webhooks" in repo.read(STATUS)
    repo.mem("done", "-m", message, "--session", chat.id)
    assert repo.read(PROGRESS) == progress
    assert (
        "drift_check_index_sync=ok" in (drift := repo.mem("drift", code=None)) and "chain=warn" not in drift
    )


def test_done_without_a_message_commits_only_the_bank(repo):
    ended(repo)
    repo.mem("done", MB_AUTO_COMMIT="1")
    assert "- Committed: Retry webhooks" in repo.read(PROGRESS) and repo.is_clean()
    subject, _, *paths = repo.git("show", "--name-only", "--format=%s").splitlines()
    assert subject.startswith("chore(mb): Retry webhooks") and all(
        p.startswith(".memory-bank/") for p in paths
    )


def test_done_skips_the_commit_beside_dirty_code(repo):
    ended(repo)
    head = repo.git("rev-parse", "HEAD")
    repo.write({"hooks.py": "unfinished\n"})
    assert "hooks.py" in repo.run("git", "mem", "done", MB_AUTO_COMMIT="1").stderr
    assert repo.git("rev-parse", "HEAD") == head
    repo.refusal("done", "--session", "ffffffff", code=3)


def test_context_leaves_out_a_finished_plan(repo):
    plans = {"over": "done", "going": "in_progress"}
    repo.write(
        {f".memory-bank/plans/{name}.md": f"---\nstatus: {status}\n---\n" for name, status in plans.items()}
    )
    assert "plans/going.md" in (said := repo.mem("context")) and "plans/over.md" not in said
