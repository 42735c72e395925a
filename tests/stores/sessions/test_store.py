"""Hand edits, deletions, worktrees and recovery."""

import fcntl
import shutil

import pytest
from harness import bullets_of


@pytest.fixture
def chat(repo):
    chat = repo.remember("Set up billing", "Invoices go to the zanzibar account.").turn(
        "Add refunds", "Refunds work."
    )
    repo.mem("flush")
    return chat


def test_the_ref_is_one_parentless_commit_and_the_repository_is_untouched(repo, chat):
    head = repo.git("rev-parse", "HEAD")
    chat.turn("More").end()
    repo.mem("flush")
    assert repo.git("rev-list", "--count", "refs/gitmem/local") == "1\n"
    assert 'User: "More"' in repo.saved_text()
    assert repo.is_clean() and repo.git("rev-parse", "HEAD") == head
    repo.git("fsck", "--strict")


def test_removed_text_leaves_recall_the_index_and_the_ref_at_the_next_command(repo, chat):
    chat.hand_edit("zanzibar", "main")
    assert repo.found("zanzibar") == []
    repo.git("gc", "-q", "--prune=now")
    assert repo.places_holding("zanzibar") == []
    chat.turn("Third")
    repo.mem("import", chat.transcript)
    assert "zanzibar" not in chat.text and len(chat.bullets) == 3


def test_private_text_stays_in_the_users_file_only(repo, chat):
    chat.hand_edit("the zanzibar account", "<private>the zanzibar account</private>")
    chat.turn("Third")
    repo.mem("flush")
    assert "<private>the zanzibar" in chat.text
    shown = repo.mem("show", chat.id) + repo.mem("recall", "--full", "invoices") + repo.chat().start()
    assert "zanzibar" not in shown + repo.saved_text() and "Invoices go to" in shown
    assert set(repo.places_holding("zanzibar", objects=False)) == {chat.file.name, f"{chat.id}.md"}


def test_added_text_is_recalled_and_redacted_in_the_store(repo, chat):
    chat.file.write_text(chat.text + "\n## My notes\nAsk about walruses, password=hunter2secret\n")
    assert repo.found("walruses") == [chat.id]
    assert repo.places_holding("hunter2secret") == [chat.file.name]
    assert "walruses" in chat.turn("Third").text.partition("Third")[2]


@pytest.mark.parametrize("command", [["doctor"], ["init", "--agent", "none", "--no-import"]])
def test_set_up_commands_erase_removed_text_too(repo, command):
    chat = repo.remember("Rename the narwhal module")
    repo.mem("flush")
    chat.hand_edit("narwhal", "")
    repo.mem(*command, code=None)
    assert repo.places_holding("narwhal", objects=False) == []
    assert "narwhal" not in repo.saved_text()


def test_a_command_that_finds_an_erasure_pending_updates_the_index_first(repo):
    edited, other = repo.remember("Rename the narwhal module"), repo.remember("Tidy the footer")
    repo.mem("flush")
    edited.hand_edit("narwhal", "")
    other.hand_edit("footer", "header")
    with (repo.state / "locks/worker").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # so the hook takes up both edits, and no worker follows
        other.stop()
    repo.pin("Use pnpm")
    assert repo.places_holding("narwhal", objects=False) == []


def test_a_removed_turn_stays_removed_and_the_others_keep_their_ids(repo, chat):
    refunds = repo.recall("refunds")[0]["id"]
    text = chat.text
    first = text.index("\n- ")
    chat.file.write_text(text[:first] + text[text.index("\n- ", first + 1) :])
    chat.turn("Third")
    assert [bullet.split(" · ")[0] for bullet in chat.bullets] == ['"Add refunds"', '"Third"']
    assert "Refunds work." in repo.mem("show", refunds)
    repo.refusal("show", f"{chat.id}:1", code=3)


def test_saving_an_outdated_editor_buffer_loses_no_turn(repo, chat):
    buffer = chat.text
    chat.turn("Third")
    chat.file.write_text(buffer.replace("zanzibar", "main"))
    assert repo.found("zanzibar") == [] and repo.found("third") == [chat.id]
    assert len(chat.bullets) == 3


def test_an_edit_that_is_saved_while_a_turn_is_being_recorded_is_kept(repo, chat, tmp_path):
    # Between its look at the file and its writing, the hook asks git whether the file is tracked.
    git, edited = tmp_path / "editing/git", tmp_path / "edited"
    git.parent.mkdir()
    edit = f"sed s/zanzibar/main/ '{chat.file}' >'{edited}'; cat '{edited}' >'{chat.file}'"
    git.write_text(f"""#!/bin/sh
case "$*" in *ls-files*literal*/session) [ -e '{edited}' ] || {{ {edit}; }};; esac
exec {shutil.which("git")} "$@"
""")
    git.chmod(0o755)
    chat.turn("Count the penguins", env={"PATH": f"{git.parent}:{repo.env['PATH']}", "MB_SERVER": "off"})
    assert edited.exists()
    assert repo.found("zanzibar") == [] and repo.found("penguins") == [chat.id]
    assert "zanzibar" not in chat.text and "penguins" in chat.text


def test_a_file_saved_with_crlf_and_a_bom_reads_the_same(repo, chat):
    before = repo.mem("show", chat.id).partition("\n")[2]
    chat.file.write_bytes(b"\xef\xbb\xbf" + chat.text.replace("\n", "\r\n").rstrip().encode())
    assert repo.mem("show", chat.id).partition("\n")[2] == before
    assert len(chat.turn("Third").bullets) == 3


def test_a_deleted_file_leaves_recall_until_restore(repo, chat):
    text = chat.text
    chat.file.unlink()
    assert repo.found("zanzibar") == [] and "zanzibar" not in repo.chat().start()
    repo.mem("import", chat.transcript)
    assert repo.found("zanzibar") == []
    assert "1 deleted session" in repo.mem("restore")
    assert chat.text == text and repo.found("zanzibar") == [chat.id]


def test_a_chat_goes_on_after_its_file_is_deleted(repo, chat):
    chat.file.unlink()
    chat.turn("Third")
    assert repo.found("zanzibar") == [] and repo.found("third") == [chat.id] and len(chat.bullets) == 1
    repo.mem("restore", chat.id[:8])
    assert len(chat.bullets) == 3


def test_putting_a_deleted_file_back_restores_it(repo, chat):
    path, text = chat.file, chat.text
    path.unlink()
    assert repo.found("zanzibar") == []
    path.write_text(text)
    assert repo.found("zanzibar") == [chat.id]


def test_a_moved_file_is_not_a_deletion(repo, chat):
    (repo.sessions / "archive").mkdir()
    chat.file.rename(repo.sessions / "archive" / chat.file.name)
    assert repo.recall("zanzibar")[0]["source"].startswith("session/archive/")
    assert len(chat.turn("Third").bullets) == 3


def test_a_broken_file_costs_only_its_session_and_nothing_is_lost(repo, chat):
    other, path = repo.remember("Walrus care"), chat.file
    path.write_bytes(b"\x00\xff garbage")
    assert repo.found("walrus") == [other.id]
    assert f"{path} is not a readable session" in repo.mem("doctor")
    repo.mem("restore")
    assert repo.found("zanzibar") == [chat.id] and path.read_bytes() == b"\x00\xff garbage"


@pytest.mark.parametrize("then_turn", [False, True])
def test_git_clean_deletes_nothing(repo, chat, then_turn):
    other = repo.remember("Walrus care")
    repo.git("clean", "-qfdx")
    assert not repo.sessions.exists()
    if then_turn:
        assert len(chat.turn("Third").bullets) == 3
    assert repo.found("zanzibar") == [chat.id] and repo.found("walrus") == [other.id]
    repo.mem("restore")
    assert other.bullets and repo.is_clean()


def test_worktrees_share_memory_and_hand_edits(repo, chat):
    side = repo.worktree("side", "HEAD~")
    assert not (side.root / ".memory-bank").exists()
    there = side.remember("Walrus care", "Feed them clams.")
    assert side.is_clean() and there.file and not list(repo.sessions.glob(f"*{there.id[:8]}*"))
    assert side.found("zanzibar") == [chat.id]
    there.hand_edit("clams", "fish")
    assert repo.found("clams") == []
    repo.git("worktree", "remove", side.root)
    assert repo.found("walrus") == [there.id]
    repo.mem("restore")
    assert list(repo.sessions.glob(f"*{there.id[:8]}*"))


def test_another_repository_of_the_same_name_finds_nothing(make_repo, chat):
    assert make_repo(name="elsewhere/shop").init().found("zanzibar") == []


def test_a_moved_clone_goes_on(repo, chat):
    moved = repo.at(repo.root.rename(repo.root.with_name("moved")))
    chat.repo = moved
    assert len(chat.turn("Third").bullets) == 3 and moved.found("zanzibar") == [chat.id]


@pytest.mark.parametrize("damage", ["delete", "garbage", "truncate"])
def test_a_lost_index_is_rebuilt(repo, chat, damage):
    index = repo.state / "index.sqlite"
    content = {"garbage": b"not a database" * 500, "truncate": index.read_bytes()[:5000]}
    chat.transcript.unlink()
    index.unlink() if damage == "delete" else index.write_bytes(content[damage])
    repo.chat().ask("Where do invoices go?")
    assert repo.found("zanzibar") == [chat.id]


def test_a_lost_store_comes_back_from_the_ref(repo, chat):
    shutil.rmtree(repo.state)
    shutil.rmtree(repo.sessions)
    repo.mem("restore")
    assert len(chat.bullets) == 2 and repo.found("zanzibar") == [chat.id]


@pytest.mark.parametrize("damage", ["store", "file", "missing file"])
def test_turns_after_the_last_save_come_back_from_the_copy_once(repo, chat, damage):
    chat.turn("Unsaved walrus")
    stored = repo.state / f"store/sessions/{chat.id}.md"
    if damage == "store":
        shutil.rmtree(repo.state)
    else:
        stored.write_text("\x00") if damage == "file" else stored.unlink()
    chat.turn("Fourth")
    repo.mem("flush")
    assert len(chat.bullets) == len(bullets_of(repo.saved_text())) == 4


def test_a_newer_store_is_refused(repo, chat):
    (repo.state / "store/version").write_text("2\n")
    assert "upgrade gitmem" in repo.refusal("recall", "x")
    assert len(chat.turn("Third").bullets) == 2


def test_a_symlink_leads_no_read_or_write_out_of_the_bank(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "diary.md").write_text("# Walrus\n")
    shutil.rmtree(repo.sessions, ignore_errors=True)
    repo.sessions.symlink_to(outside)
    (repo.root / ".memory-bank/notes/link.md").symlink_to(outside / "diary.md")
    chat = repo.remember("Pelican care")
    assert repo.found("walrus") == [] and repo.found("pelican") == [chat.id]
    assert [path.name for path in outside.iterdir()] == ["diary.md"]
    assert "symlink" in repo.mem("doctor", code=1)


class TestTrackedSessions:
    @pytest.fixture(params=["one file", "the whole folder"])
    def tracked(self, request, repo, chat):
        repo.git("add", "-f", chat.file if request.param == "one file" else repo.sessions)
        repo.git("commit", "-qm", "Track the session")
        return chat.file

    def test_a_resumed_session_goes_on_in_a_new_file(self, repo, chat, tracked):
        chat.turn("Third").turn("Fourth")
        assert repo.is_clean()
        assert [len(bullets_of(path.read_text())) for path in chat.files] == [2, 2]
        tracked.write_text(tracked.read_text().replace("zanzibar", "main"))
        assert repo.found("zanzibar") == []
        assert len(bullets_of(repo.mem("show", "--raw", chat.id))) == 4

    def test_a_checkout_is_not_a_deletion(self, repo, chat, tracked):
        repo.git("checkout", "-q", "HEAD~")
        assert not tracked.exists() and repo.found("zanzibar") == [chat.id]
        repo.git("checkout", "-q", "main")
        assert repo.found("zanzibar") == [chat.id] and repo.is_clean()

    def test_a_committed_edit_wins_and_a_checkout_does_not_undo_it(self, repo, chat, tracked):
        chat.hand_edit("zanzibar", "main")
        repo.git("commit", "-qam", "Edit")
        assert repo.found("zanzibar") == []
        repo.git("checkout", "-q", "HEAD~")
        assert repo.found("zanzibar") == [] and repo.is_clean()

    def test_deleting_by_hand_counts(self, repo, chat, tracked):
        tracked.unlink()
        assert repo.found("zanzibar") == []
        repo.git("checkout", "--", tracked)
        assert repo.found("zanzibar") == [chat.id]

    def test_git_clean_deletes_nothing(self, repo, tracked):
        other = repo.remember("Walrus care")
        repo.git("clean", "-qfdx")
        assert repo.found("walrus") == [other.id]

    def test_a_clone_is_off_until_init_and_then_reads_them(self, repo, chat, tracked):
        repo.git("clone", "-q", ".", "../clone")
        clone = repo.at(repo.root.parent / "clone")
        assert clone.remember("Walrus care").files == [] and not clone.state.exists()
        clone.mem("init", "--agent", "none")
        assert clone.found("zanzibar") == [chat.id] and clone.is_clean()


def test_capture_never_rewrites_a_line_that_was_made_private(repo):
    chat = repo.chat().user("Walrus care").stop(last_assistant_message="Clams.")
    line = next(line for line in chat.text.split("\n") if "Walrus" in line)
    chat.hand_edit(line, f"<private>{line}</private>")
    chat.reply("Clams.").reply("And more.").end()
    assert f"<private>{line}</private>" in chat.text and repo.found("walrus") == []


def test_a_private_block_may_open_in_the_header(repo, chat):
    chat.file.write_text(chat.text.replace("---\n", "---\n<private>\n", 1) + "</private>\n")
    assert repo.found("zanzibar") == [] and "zanzibar" not in repo.saved_text()


def test_a_turn_under_an_unclosed_private_tag_is_whole_once_it_closes(repo, chat):
    chat.hand_edit("Refunds work.", "<private>Refunds work.")
    chat.turn("Third", "Walruses.")
    assert repo.found("walruses") == []
    chat.hand_edit("Refunds work.", "Refunds work.</private>")
    assert repo.found("walruses") == [chat.id]


def test_a_buffer_opened_mid_turn_loses_none_of_that_turn(repo, chat):
    buffer = chat.user("Third").write("a.py", "x\n").stop().text
    chat.write("b.py", "y\n").reply("Walruses.").stop()
    chat.file.write_text(buffer.replace("zanzibar", "main"))
    chat.end()
    assert (
        chat.bullets[2].endswith("a.py,b.py · ok · +2/-0")
        and "Walruses." in chat.text
        and "zanzibar" not in chat.text
    )


def test_a_backup_beside_the_file_does_not_undo_an_edit(repo, chat):
    path, text = chat.file, chat.text
    (repo.sessions / "backup.md").write_text(text)
    path.write_text(text.replace("zanzibar", "main"))
    assert repo.found("zanzibar") == [] and "backup.md" in repo.mem("doctor")


def test_a_store_file_cut_short_is_noticed(repo, chat):
    stored = repo.state / f"store/sessions/{chat.id}.md"
    stored.write_text(stored.read_text().partition("Add refunds")[0])
    (repo.state / "store/version").write_text("\0")
    assert "Refunds work." in chat.turn("Third").text and len(chat.bullets) == 3


def test_an_ignore_file_of_the_users_own_leaves_the_tree_clean(plain):
    plain.commit({".memory-bank/session/.gitignore": "*.tmp\n"})
    plain.init().remember("Walrus care")
    assert plain.is_clean()


def test_a_removed_worktrees_notes_leave_the_index(repo):
    side = repo.worktree("side")
    side.write({".memory-bank/notes/a.md": "# Zanzibar\n"})
    assert side.found("zanzibar")
    repo.git("worktree", "remove", "--force", side.root)
    repo.mem("log")
    assert repo.places_holding("zanzibar") == []
