"""The name of every file, folder and ref that gitmem writes, and what losing it would cost.

Each name is relative to its root: the index is at `workspace.state / layout.INDEX`. The table in
docs/storage.md is made from this one. Hooks load this module first, so it imports nothing.
"""

TRUTH = "truth"  # nothing can make it again: the user's data, or the record of work that is still owed
CACHE = "cache"  # gitmem makes it again from the truth
SCRATCH = "scratch"  # losing it costs at most a repeated message or a statistic

BANK = ".memory-bank"
STATE = "gitmem"  # the folder inside a git folder

TABLE: list[tuple[str, str, str, str]] = []  # root, name, role, content


class _Root:
    def __init__(self, title: str) -> None:
        self.title = title

    def __call__(self, name: str, role: str, content: str) -> str:
        TABLE.append((self.title, name, role, content))
        return name


_bank = _Root(f"{BANK}/")  # Worktree.bank
PROGRESS = _bank("progress.md", TRUTH, "An entry for each piece of work")
PROGRESS_ARCHIVE = _bank("progress-archive.md", TRUTH, "The stubs of archived sessions")
STATUS = _bank("status.md", TRUTH, "The project's focus, plans and latest activity")
CHECKLIST = _bank("checklist.md", TRUTH, "What is left to do")
ROADMAP = _bank("roadmap.md", TRUTH, "The plans, in banks that Memory Bank made")
LESSONS = _bank("lessons.md", TRUTH, "Lessons, which you write")
NOTES = _bank("notes", TRUTH, "Notes, by you or drawn from sessions")
PLANS = _bank("plans", TRUTH, "Plans, which `work` ticks")
CATALOG = _bank("index.json", TRUTH, "The list of notes and lessons, and the hash chain over progress.md")
ATTRIBUTES = _bank(".gitattributes", TRUTH, "Lets git without gitmem merge two branches' progress entries")
COPIES = _bank("session", TRUTH, "The editable copy of each session, with edits not yet in the store")
RECENT = _bank("session/_recent.md", CACHE, "The newest sessions, for people and other tools")
# The user writes these in the bank, and gitmem only reads them.
WORKFLOWS = "pipeline.yaml"
SPECS = "specs"
GIT_IGNORE = _bank("session/.gitignore", CACHE, "Hides the editable copies from git")
SEARCH_IGNORE = _bank("session/.ignore", CACHE, "Shows them to ripgrep all the same")
FOLDER_MARK = _bank("session/.manifest-*", TRUTH, "While it is there, deleting a copy deletes its session")

_clone = _Root(f".git/{STATE}/")  # Workspace.state, which all worktrees share
STORE = _clone("store", TRUTH, "The store: `sessions/` and its format's `version`")
CLAIMS = _clone("store/turns", TRUTH, "Which session owns each turn, and tombstones")
FORGOTTEN = _clone("store/forgotten", TRUTH, "The sessions that this clone has erased")
DAMAGED = _clone("damaged", TRUTH, "Session files that could not be read, kept for you to inspect")
STALE = _clone("stale", TRUTH, "Sessions whose copy or index entry may be behind")
UNLINKED = _clone("unlinked", TRUTH, "Sessions whose links to commits may be behind")
DEFERRED = _clone("deferred", TRUTH, "Sessions with a stub or notes that wait for the bank")
EDITED = _clone("edited", TRUTH, "Sessions that lost text which `sync` has yet to take back")
UNSUMMARIZED = _clone("unsummarized", TRUTH, "Sessions that never ended, and wait for a summary")
OPEN_CHATS = _clone("chats", TRUTH, "The open chats, which may have turns to record")
QUEUE = _clone("queue", TRUTH, "The worker's jobs")
BACKLOG = _clone("backlog-v1.json", TRUTH, "The earlier chats that the worker is yet to import")
PUBLISHED = _clone("published.json", TRUTH, "What `sync` published, which tells it from a twin's work")
INHERITED = _clone("inherited-v1", TRUTH, "The same for each ref whose sessions `sync --reclaim` took back")
RECEIVED = _clone("received.json", TRUTH, "Which clone first published each teammate's session")
MODEL_CHOICE = _clone("semantic.json", TRUTH, "The embedding model that `reindex` chose")
TEAM = _clone("team", CACHE, "Teammates' sessions; `sync` reads them again")
INDEX = _clone("index.sqlite", CACHE, "The search index")
LINKS = _clone("links.sqlite", CACHE, "Links from sessions to commits, and fates")
VECTORS = _clone("vectors.sqlite", CACHE, "Vectors for search by meaning")
LAST_SAVE = _clone("saved.json", CACHE, "What the backup ref holds, so that a save adds only changes")
BACKFILLED = _clone("backfilled", CACHE, "How far old sessions have been completed from their transcripts")
MAIN_WORKTREE = _clone("main-worktree", CACHE, "Where the main worktree is, if git does not say")
GIVEN_SESSIONS = _clone("shown", SCRATCH, "The sessions and notes that each chat was given")
TOLD = _clone("told-v1", SCRATCH, "How much gitmem added to each chat, and which ids it cited")
OFFERED = _clone("offered", SCRATCH, "The clones whose refs `sync` has searched for sessions of yours")
UNTOLD = _clone("untold-v1", SCRATCH, "The ids of learned facts that the user is yet to be told of")
NUDGED = _clone("nudged", SCRATCH, "When each kind of hook last said that the bank is stale")
LOCKS = _clone("locks", SCRATCH, "Lock files")
LAST_CHECK = _clone(
    "checked", SCRATCH, "When the worker was last asked to check a large store for hand edits"
)
FINISHING = _clone("finishing", SCRATCH, "Locked while a hook works on after its client has gone on")
SAVING = _clone("saving", SCRATCH, "Present while the backup ref is being saved")
WORKER_SOCKET = _clone("worker.sock", SCRATCH, "Where a worker of the first release listens")
LOG = _clone("log", SCRATCH, "Failures, for `status` and `doctor`")
OLD_LOG = _clone("log.old", SCRATCH, "The log before this one")
UNREAD = _clone("unread", SCRATCH, "The transcripts that have content but gave no turn")
LAST_HOOK = _clone("last-hook", SCRATCH, "When each hook last ran")
MODEL_USAGE = _clone("usage", SCRATCH, "The count of model calls and tokens")
WRITE_PROBE = _clone("probe", SCRATCH, "`doctor`'s test of whether it can write")

_worktree = _Root(f"<worktree's git folder>/{STATE}/")  # Worktree.state
MANIFEST = _worktree("manifest", TRUTH, "What gitmem last saw in `session/`, which reveals a deletion")
OPENED = _worktree("opened", TRUTH, "Without a bank: the editable copies of the sessions opened in `browse`")
OPENED_MANIFEST = _worktree("opened.manifest", TRUTH, "What gitmem last saw in `opened/`")
PIPELINE_RUN = _worktree("work.json", TRUTH, "Where `work` stands")
MANIFEST_LOCK = _worktree("manifest.lock", SCRATCH, "Held while the manifest changes")
PIPELINE_LOCK = _worktree("work.lock", SCRATCH, "Held by `work`")
DUE_FOR_BANK = _worktree("due", SCRATCH, "Sessions whose automatic stub waits for a rebase or merge to end")
BANK_LOCK = _worktree("bank.lock", SCRATCH, "Held while tracked bank files change")
COMMIT_LOCK = _worktree("commit.lock", SCRATCH, "Held during a bank commit")
COMMIT_DRAFT = _worktree("commit", SCRATCH, "The name of the temporary folder in which a commit is built")
BASELINES = _worktree("baselines-v1", SCRATCH, "Hashes of uncommitted lines, from before and after each turn")
SLOW_STATUS = _worktree("slow-status", SCRATCH, "Keeps prompts from waiting for a slow `git status`")
BANK_ORIGIN = _worktree(
    "bank-origin-v1", SCRATCH, "The bank's size and the branches' tips when `init` made it"
)

_home = _Root("$GITMEM_HOME/")  # data_home()
MEMORIES = _home("memories", TRUTH, "Curated memory, global and for each project")
TOMBSTONES = _home("tombstones/v1", TRUTH, "The turns that were made off the record")
LAUNCHES = _home("tombstones/launches-v1", TRUTH, "Background chats' variables and terminals")
SHIM = _home("bin/git-mem", CACHE, "The script that the clients' hooks run; `init` writes it")
CLONES = _home(
    "clones-v1", CACHE, "The clones that `recall --all-repos` searches; each lists itself when used"
)
SERVER = _home("server-v1", SCRATCH, "The server's sockets and lock")
SERVED = _home("server-v1/clones", SCRATCH, "The clones whose chats use the server")
GIVEN_FACTS = _home("shown", SCRATCH, "The curated facts that each chat was given")
OUTCOMES = _home("outcomes-v1", SCRATCH, "How each command of a Cursor chat ended, without its text")
WRITE_PERMITS = _home("asked", SCRATCH, "The chats whose current prompt asks to change curated memory")

_git = _Root("git refs")
REFS = "refs/gitmem/"
LOCAL_REF = _git(f"{REFS}local", CACHE, "The backup of the store, without private text")
SHARED_REFS = _git(f"{REFS}shared/", CACHE, "What each clone published")
FETCHED_NOTES_REF = _git(f"{REFS}fetched-notes", CACHE, "The remote's git notes")
NOTES_REF = _git("refs/notes/gitmem", CACHE, "Summaries, as git notes on their sessions' commits")
