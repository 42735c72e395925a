"""What teams do with a chat's code afterwards, and what `why` and fate must then say."""

import time

import pytest
from harness import code

DAY = 86400
RETRY, OTHER = code("retry"), code("other", 30)
SHARED = "raise_for_status(response)\n"


def fate(repo, chat):
    return repo.json("show", chat.id)["fate"]


def authors(repo, place):
    return [row["session"] for row in repo.json("why", place) if row["relation"].startswith("wrote")]


def in_shell(repo, command):
    chat = repo.chat()
    chat.ask("Do it in the shell")
    return chat.user("Do it in the shell").shell(command).reply("Done.").stop()


def commit_at(repo, files, days_ago):
    repo.write(files)
    repo.git("add", *files)
    when = f"@{time.time() - days_ago * DAY:.0f} +0000"
    repo.git("commit", "-qm", "Earlier", GIT_AUTHOR_DATE=when, GIT_COMMITTER_DATE=when)


def append(repo, name, text, **options):
    repo.write({name: repo.read(name) + text})
    chat = repo.chat(**options).user("Add to it")
    chat.call("Edit", file_path=str(repo.root / name), old_string="", new_string=text).result()
    return chat.reply("Done.").stop()


def handler(name, changed=()):
    """A function whose lines differ from any other handler's only in its name and in the `changed` values."""
    body = (
        f"    part_{n} = fetch_part(request, '{name if n in changed else 'all'}', {n})\n" for n in range(7)
    )
    return f"def {name}(request):\n" + "".join(body)


@pytest.mark.parametrize(
    "script, name",
    [
        ("git stash -qu && git stash pop -q && git add . && git commit -qm Late", "retry.py"),
        ("mv retry.py wait.py && git add . && git commit -qm Renamed", "wait.py"),
        ("sed -i.old s/run_/call_run_/ retry.py && git add retry.py && git commit -qm Mine", "retry.py"),
        (
            "git switch -qc topic && git add . && git commit -qm One && git mv retry.py wait.py && git commit -qm Two"
            " && git switch -q main && git merge -q --squash topic && git commit -qm Both && git branch -qD topic",
            "wait.py",
        ),
        (
            "git add . && git commit -qm One && git revert --no-edit HEAD && git cherry-pick HEAD~",
            "retry.py",
        ),
    ],
    ids=["stashed", "renamed", "touched up", "renamed and squashed", "landed again"],
)
@pytest.mark.parametrize("days", [0, 20])
def test_work_keeps_its_author_on_any_way_into_history(repo, script, name, days):
    text = "".join(f"retry_step_{n} = run_retry({n}, request_object, ceiling_seconds)\n" for n in range(6))
    chat = repo.build("Retry", "retry.py", text, when=time.time() - days * DAY - 5)
    repo.run("sh", "-c", script)
    assert (authors(repo, f"{name}:2"), fate(repo, chat)) == ([chat.id], "present")


def test_a_rebase_over_a_rename_and_an_amend_keep_each_chats_lines(repo):
    commit_at(repo, {"retry.py": OTHER}, 9)
    repo.git("switch", "-qc", "topic")
    first = append(repo, "retry.py", RETRY, when=time.time() - 3 * DAY)
    commit_at(repo, {"retry.py": OTHER + RETRY}, 3)
    second = append(repo, "retry.py", code("late"))
    assert authors(repo, "retry.py:38") == [second.id]
    repo.git("commit", "-qa", "--amend", "--no-edit")
    repo.git("switch", "-q", "main")
    repo.git("mv", "retry.py", "wait.py")
    repo.commit()
    repo.git("rebase", "-q", "main", "topic")
    assert [authors(repo, f"wait.py:{line}") for line in (1, 32, 38)] == [[], [first.id], [second.id]]


def test_a_later_chat_on_another_branch_does_not_take_a_squash(repo):
    chats = []
    for branch, text, days in (("one", RETRY, 4), ("two", RETRY + OTHER, 3)):
        repo.git("switch", "-qc", branch, "main")
        chats.append(repo.build("Retry", "retry.py", text, when=time.time() - days * DAY))
        commit_at(repo, {"retry.py": text}, days)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "one")
    repo.commit()
    assert authors(repo, "retry.py:2") == [chats[0].id]


def test_a_reverted_debug_line_does_not_revert_the_chat(repo):
    chat = in_shell(repo, f"cat > retry.py <<'END'\n{RETRY}END\ngit add . && git commit -qm Work")
    chat.user("Debug it").shell("echo 'print(debugging_output)' > debug.py; git add . && git commit -m Debug")
    chat.reply("Done.").stop()
    repo.git("revert", "--no-edit", "HEAD")
    assert (authors(repo, "retry.py:2"), fate(repo, chat)) == ([chat.id], "present")
    repo.git("rm", "-q", "retry.py")
    repo.commit()
    assert fate(repo, chat) == "rewritten"


def test_code_that_a_chat_copied_from_keeps_its_author_after_a_rebase(repo):
    repo.git("switch", "-qc", "topic")
    commit_at(repo, {"api.py": handler("orders")}, 9)
    chat = append(repo, "api.py", handler("refunds", (3,)), when=time.time() - DAY)
    commit_at(repo, {"api.py": repo.read("api.py")}, 1)
    repo.git("switch", "-q", "main")
    repo.commit({"other.py": OTHER})
    repo.git("rebase", "-q", "main", "topic")
    assert [authors(repo, f"api.py:{line}") for line in (3, 11)] == [[], [chat.id]]


@pytest.mark.parametrize("left, expected", [("orders", "rewritten"), ("refunds", "present")])
def test_a_look_alike_does_not_decide_a_fate(repo, left, expected):
    texts = {"orders": handler("orders"), "refunds": handler("refunds", (1, 3, 5))}
    commit_at(repo, {"api.py": texts["orders"] + OTHER}, 9)
    chat = append(repo, "api.py", texts["refunds"])
    repo.commit()
    repo.commit({"api.py": texts[left] + OTHER if left == "orders" else OTHER + texts[left]})
    assert fate(repo, chat) == expected


def test_a_renamed_variable_is_no_rewrite(repo):
    text = "".join(f"preview_{n} = First{n}(archived.Prompts)\n" for n in range(5))
    chat = repo.build("Preview", "list.go", text)
    repo.commit()
    repo.commit({"list.go": text.replace("archived", "content")})
    assert fate(repo, chat) in ("present", "unknown")
    repo.git("rm", "-q", "list.go")
    repo.commit()
    assert fate(repo, chat) == "rewritten"


def test_a_common_line_in_a_persons_code_is_not_a_chats(repo):
    commit_at(repo, {"api.py": SHARED + OTHER}, 9)
    chat = append(repo, "api.py", code("one", 3) + SHARED + code("two", 3))
    own = code("mine", 2) + SHARED + code("yours", 2)
    repo.commit({"api.py": SHARED + OTHER + own})
    assert (authors(repo, "api.py:34"), fate(repo, chat)) == ([], "no-commit")
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.commit({"api.py": SHARED + OTHER + code("one", 3) + SHARED + code("two", 3)})
    assert authors(repo, "api.py:35") == [chat.id]
    repo.commit({"api.py": SHARED + OTHER + own})  # git's diff keeps the line
    assert authors(repo, "api.py:34") == []


def test_a_changed_short_line_has_its_author(repo):
    commit_at(repo, {"ci.yml": "name: Continuous checks\ntries: 3\n"}, 9)
    chat = repo.chat().user("Try more often").edit("ci.yml", "tries: 3", "tries: 5").reply("Done.").stop()
    repo.commit()
    assert (authors(repo, "ci.yml:2"), fate(repo, chat)) == ([chat.id], "present")


def test_a_program_that_formats_and_edits_takes_no_uncommitted_line_of_a_person(repo):
    commit_at(repo, {"api.py": OTHER}, 9)
    repo.write({"api.py": OTHER + "label = name_of('the order', request)\n"})
    tool = repo.home / "tool.sh"
    tool.write_text("tr \"'\" '\"' < api.py | tail -n +2 > new && mv new api.py\n")
    in_shell(repo, f"sh {tool}")
    repo.commit()
    assert '"the order"' in repo.read("api.py") and authors(repo, "api.py:30") == []


def test_an_imported_chat_may_go_on_in_a_worktree_that_is_gone(repo):
    commit_at(repo, {"src/retry.py": OTHER, "README.md": "# Retry\n"}, 9)
    gone = repo.root.with_name("removed")
    chat = repo.chat().user("Look around").reply("Done.")
    chat.repo = repo.at(gone)
    chat.user("Retry").call("Edit", file_path=f"{gone}/src/retry.py", old_string="", new_string=RETRY)
    chat.result().reply("Done.")
    repo.commit({"src/retry.py": OTHER + RETRY})
    repo.mem("import", chat.transcript)
    assert authors(repo, "src/retry.py:32") == [chat.id]


def test_a_revert_of_two_chats_is_still_a_revert_in_a_silent_squash(repo):
    commit_at(repo, {"api.py": code("old")}, 9)
    repo.chat().user("Replace it").edit("api.py", code("old"), code("new")).reply("Done.").stop()
    chat = append(repo, "api.py", RETRY)
    repo.commit()
    repo.git("switch", "-qc", "undo")
    repo.git("revert", "--no-edit", "HEAD")
    assert fate(repo, chat) == "reverted"
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "undo")
    repo.commit(message="Tidy up (#2)")
    assert fate(repo, chat) == "reverted"


def test_a_revert_of_formatted_lines_is_still_a_revert_in_a_silent_squash(repo):
    commit_at(repo, {"api.py": OTHER}, 9)
    text = "".join(f"label_{n} = name_of('the order', {n})\n" for n in range(6))
    chat = append(repo, "api.py", text)
    repo.commit()
    repo.commit({"api.py": OTHER + text.replace("'", '"')}, message="Format")
    repo.git("switch", "-qc", "undo")
    repo.commit({"api.py": OTHER}, message="Revert the labels")
    assert fate(repo, chat) == "reverted"
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "undo")
    repo.commit(message="Tidy up (#2)")
    assert fate(repo, chat) == "reverted"
    repo.write({"api.py": OTHER + RETRY})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    assert fate(repo, chat) == "reverted"


def test_a_finished_rebase_does_not_make_a_formatter_the_author(repo):
    rebased = repo.commit({"api.py": OTHER})
    text = "".join(f"label_{n} = name_of('the order', {n})\n" for n in range(6))
    author = append(repo, "api.py", text)
    repo.commit()
    repo.write({".git/REBASE_HEAD": f"{rebased}\n"})
    formatter = in_shell(repo, 'sed "s/\'/\\"/g" api.py > new && mv new api.py')
    assert '"the order"' in repo.read("api.py")
    assert (authors(repo, "api.py:32"), fate(repo, formatter)) == ([author.id], "unknown")


QUOTED = "".join(f"label_{n} = name_of('the order', request, {n})\n" for n in range(6))


@pytest.mark.parametrize("commit", ["", " && git add . && git commit -qm Tidy"], ids=["left", "committed"])
@pytest.mark.parametrize("source", ["new.py", "old.py"])
@pytest.mark.parametrize("by_chat", [True, False], ids=["a chat's", "a person's"])
def test_a_program_that_formats_and_moves_uncommitted_code_is_not_its_author(repo, by_chat, source, commit):
    commit_at(repo, {"api.py": OTHER, "old.py": RETRY}, 9)
    if source == "new.py":
        repo.write({source: ""})
    if by_chat:
        author = append(repo, source, QUOTED)
    else:
        repo.write({source: repo.read(source) + QUOTED})
    tool = repo.home / "tool.sh"
    take_away = "rm new.py" if source == "new.py" else "grep -v label_ old.py > rest && mv rest old.py"
    tool.write_text(f"grep label_ {source} | tr \"'\" '\"' >> api.py && {take_away}\n")
    in_shell(repo, f"sh {tool}{commit}")
    if not commit:
        repo.commit()
    assert '"the order"' in repo.read("api.py")
    assert authors(repo, "api.py:32") == ([author.id] if by_chat else [])
    assert not by_chat or fate(repo, author) == "present"


def test_a_revert_on_a_squashed_branch_does_not_undo_what_was_rewritten_here(repo):
    repo.git("switch", "-qc", "topic")
    chat = repo.build("Retry", "retry.py", RETRY)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "-x", "topic")
    repo.commit({"retry.py": OTHER})
    repo.git("switch", "-q", "topic")
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"more.py": code("more")})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit()
    assert (repo.read("retry.py"), fate(repo, chat)) == (OTHER, "rewritten")


@pytest.mark.parametrize("way_back, expected", [("revert", "rewritten"), ("cherry-pick", "unknown")])
def test_a_line_that_came_back_after_a_revert_is_not_reverted_when_it_goes_again(repo, way_back, expected):
    commit_at(repo, {"api.py": OTHER}, 9)
    line = "ceiling_seconds = backoff_limit(300)\n"
    chat = in_shell(repo, f"mv api.py wait.py && echo '{line.strip()}' >> wait.py")
    repo.commit({"wait.py": OTHER})
    added = repo.commit({"wait.py": OTHER + line})
    repo.git("revert", "--no-edit", added)
    assert fate(repo, chat) == "reverted"
    repo.git(way_back, "--no-edit", "HEAD" if way_back == "revert" else added)
    assert fate(repo, chat) == "present"
    repo.commit({"wait.py": OTHER + code("mine", 2)})
    assert fate(repo, chat) in (expected, "rewritten")


def test_a_copy_is_no_move_if_a_chat_deleted_the_original(repo):
    commit_at(repo, {"api.py": OTHER, "copy.py": code("own")}, 9)
    author = append(repo, "api.py", handler("orders"))
    repo.commit()
    repo.write({"copy.py": code("own") + handler("refunds", (0,))})
    body = handler("orders").partition("\n")[2]
    repo.chat().user("Rewrite it").edit("api.py", body, code("modern")).reply("Done.").stop()
    repo.commit()
    assert (authors(repo, "copy.py:11"), fate(repo, author)) == ([], "unknown")


def test_a_move_that_takes_two_turns_keeps_the_author(repo):
    commit_at(repo, {"api.py": OTHER, "copy.py": code("own")}, 9)
    author = append(repo, "api.py", RETRY)
    repo.commit()
    mover = append(repo, "copy.py", code("more", 2) + RETRY)
    mover.user("Now drop the old one").edit("api.py", OTHER + RETRY, OTHER).reply("Done.").stop()
    repo.commit()
    assert fate(repo, author) == "present"


def test_a_changed_value_follows_uncommitted_code_through_a_rename(repo):
    first = repo.build("Label them", "labels.py", QUOTED)
    second = repo.chat().user("Another value").edit("labels.py", QUOTED, QUOTED.replace(" 3)", " 33)"))
    second.reply("Done.").stop()
    (repo.root / "labels.py").rename(repo.root / "names.py")
    repo.commit()
    assert [authors(repo, f"names.py:{line}") for line in (3, 4)] == [[first.id], [second.id]]


def test_a_session_that_removes_its_own_formatted_lines_has_lost_nothing(repo):
    commit_at(repo, {"api.py": OTHER + RETRY}, 9)
    chat = append(repo, "api.py", QUOTED)
    repo.commit()
    formatted = QUOTED.replace("'", '"')
    repo.commit({"api.py": OTHER + RETRY + formatted})
    chat.user("Drop it all").edit("api.py", RETRY + formatted, "").reply("Done.").stop()
    repo.commit()
    assert fate(repo, chat) == "present"


def test_a_short_line_that_a_rebase_took_elsewhere_is_not_called_uncommitted(repo):
    commit_at(repo, {"ci.yml": "name: Continuous checks\ntries: 3\n"}, 9)
    repo.git("switch", "-qc", "topic")
    chat = repo.chat().user("Try more often").edit("ci.yml", "tries: 3", "tries: 5").reply("Done.").stop()
    repo.commit()
    assert fate(repo, chat) == "present"
    repo.git("switch", "-q", "main")
    repo.commit({"checks.yml": OTHER})
    repo.git("switch", "-qC", "topic")
    repo.commit({"checks.yml": OTHER + "tries: 5\n"})
    repo.git("switch", "-q", "main")
    assert fate(repo, chat) in ("other-branch", "unknown")


def test_a_line_that_was_written_after_the_last_commit_is_known_to_be_missing(repo):
    commit_at(repo, {"api.py": OTHER}, 9)
    chat = append(repo, "api.py", code("first", 3), when=time.time() - DAY)
    commit_at(repo, {"api.py": repo.read("api.py")}, 1)
    chat.when = time.time() + 2
    chat.user("And one more").edit("api.py", OTHER, code("late", 1) + OTHER).reply("Done.").stop()
    assert fate(repo, chat) == "partial"


def test_a_chat_that_writes_a_persons_new_file_elsewhere_and_removes_it_only_moved_it(repo):
    repo.write({"draft.py": RETRY})
    chat = repo.chat()
    chat.ask("Move it")
    chat.user("Move it").write("retry.py", code("own") + RETRY).shell("rm draft.py").reply("Done.").stop()
    assert [authors(repo, f"retry.py:{line}") for line in (2, 8)] == [[chat.id], []]
