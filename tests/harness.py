"""A sealed repository and home, and chats that write transcripts and fire hooks as Claude Code does."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gitmem.base import finishing
from gitmem.base.folders import guess_folders
from gitmem.base.text import checksum

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).resolve().parent.parent


class Repo:
    fork_server = None  # conftest.py sets one for the tests that need no new process for each command
    server = "off"  # most tests fire too few hooks to gain by one; `pytest --server` turns it on

    def __init__(self, root, home, env=None):
        self.root, self.home = Path(root), Path(home)
        self.env = env or {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "file",  # `init` looks at origin, and no test may reach a host
            "MB_SUMMARY_BACKEND": "none",
            "MB_SERVER": self.server,
        }

    @classmethod
    def create(cls, folder, *init_flags, name="shop", path=None):
        repo = cls(folder / name, folder / "home")
        if path:
            repo.env["PATH"] = f"{path}{os.pathsep}{repo.env['PATH']}"
        repo.root.mkdir(parents=True)
        repo.home.mkdir(exist_ok=True)
        (repo.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.invalid\n")
        repo.git("init", "-q", "-b", "main", *init_flags)
        repo.commit({"README.md": "# Shop\n"})
        return repo

    def init(self):
        self.mem("init", "--agent", "none", "--no-import")
        self.commit(message="Add the bank")
        return self

    def become_copy_of(self, template):
        """Take the place of `init` by copying a repository where it has run, which is much cheaper."""
        shutil.rmtree(self.root)
        shutil.copytree(template.root, self.root)
        renamed = {
            str(template.root): str(self.root),
            checksum(str(template.root / ".git")): checksum(str(self.root / ".git")),  # in gitmem.projectKey
        }
        for path in (self.root / ".git/config", *self.root.glob(".git/gitmem/queue/*")):
            for old, new in renamed.items():
                path.write_text(path.read_text().replace(old, new))
        listed = self.home / ".local/share/gitmem/clones-v1" / checksum(str(self.root / ".git"))
        listed.parent.mkdir(parents=True, exist_ok=True)
        listed.write_text(str(self.root / ".git"))
        self.git("update-index", "--refresh")
        return self

    def at(self, root):
        return Repo(root, self.home, self.env)

    def worktree(self, name, *args):
        self.git("worktree", "add", "-q", "-b", name, str(self.root.parent / name), *args)
        return self.at(self.root.parent / name)

    def run(self, *argv, stdin="", code=0, cwd=None, **env):
        argv, cwd, env = [str(word) for word in argv], cwd or self.root, self.env | env
        done = self._run_in_fork(argv, stdin, cwd, env) or subprocess.run(
            argv,
            input=stdin,
            cwd=cwd,
            env=env,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=1800,
        )
        assert code is None or done.returncode == code, (
            f"{argv}: {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def _run_in_fork(self, argv, stdin, cwd, env):
        """Return None for all but this checkout's `git mem`. Hooks stay real, and git answers --help itself."""
        if not self.fork_server or argv[:2] != ["git", "mem"] or argv[2:3] in (["hook"], ["--help"]):
            return None
        if (program := shutil.which("git-mem", path=env["PATH"])) != str(BIN / "git-mem"):
            return None
        return self.fork_server.run([program, *argv[2:]], stdin, cwd, env)

    def has_worker(self):
        return is_locked(self.root / ".git/gitmem/locks/worker")

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout

    def mem(self, *args, **options):
        return self.git("mem", *args, **options)

    def refusal(self, *args, code=1, **options):
        said = self.run("git", "mem", *args, code=code, **options).stderr
        assert "Traceback" not in said and "unexpected" not in said, said
        return said

    def json(self, *args, **options):
        return json.loads(self.mem(args[0], "--json", *args[1:], **options))

    def recall(self, query, *flags, **options):
        return self.json("recall", *flags, "--", query, **options)

    def found(self, query, *flags):
        """The session ids, or note paths, that a query finds."""
        return [hit["session"] or hit["source"] for hit in self.recall(query, *flags)]

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--", *(files or ["."]))
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()

    @property
    def state(self):
        return Path(self.git("rev-parse", "--path-format=absolute", "--git-common-dir").strip()) / "gitmem"

    @property
    def sessions(self):
        return self.root / ".memory-bank/session"

    def is_clean(self):
        return self.git("status", "--porcelain", "-uall") == ""

    def memory_file(self, scope="project"):
        return Path(json.loads(self.mem("status", "--json", code=None))["curated"][scope]["path"])

    def pin(self, *words):
        """Returns the entry's id."""
        return self.mem("remember", "--yes", "--", *words).split()[1]

    def saved_text(self):
        return self.git("grep", "-h", "", "refs/gitmem/local")

    def places_holding(self, text, *, objects=True):
        """Every file of gitmem's, and every git object, in which the text stands."""
        paths = [
            path for folder in (self.state, self.sessions) for path in folder.rglob("*") if path.is_file()
        ]
        places = []
        for path in paths:
            with suppress(FileNotFoundError):  # the worker may have finished a job meanwhile
                places += [path.name] if text.lower().encode() in path.read_bytes().lower() else []
        if objects and text in self.git("cat-file", "--batch-all-objects", "--batch"):
            places.append("git objects")
        return places

    def hook(self, event, payload, **env):
        env = {"CLAUDE_PROJECT_DIR": str(self.root)} | env
        said = self.run("git-mem", "hook", "claude", event, stdin=json.dumps(payload), **env).stdout
        return json.loads(said) if said else {}

    def chat(self, session=None, **options):
        return Chat(self, session or str(uuid.uuid4()), **options)

    def clone(self, remote, name):
        """Another developer's, with a home of their own."""
        home = self.home.with_name(f"home-{name}")
        home.mkdir()
        (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.invalid\n")
        self.git("clone", "-q", remote, home / "shop")
        return Repo(home / "shop", home, self.env | {"HOME": str(home)})

    def build(self, prompt, name, text, reply="Done.", **options):
        """A finished chat whose one turn wrote a file."""
        return self.chat(**options).user(prompt).write(name, text).reply(reply).stop()

    def remember(self, prompt, reply="Done.", **options):
        """A finished chat of one turn."""
        return self.chat(**options).turn(prompt, reply)


class Chat:
    def __init__(self, repo, session, when=None, branch="main", folder=None):
        self.repo, self.id, self.when, self.branch = repo, session, when, branch
        self.transcript = (folder or repo.home / "transcripts") / f"{session}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.prompt_id = None

    def add(self, role, content, **extra):
        stamp = datetime.fromtimestamp(self.when or time.time(), UTC).isoformat(timespec="milliseconds")
        record = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.id,
            "cwd": str(self.repo.root),
            "gitBranch": self.branch,
            "timestamp": stamp.replace("+00:00", "Z"),
            "message": {"role": role, "content": content},
        }
        with self.transcript.open("a", encoding="utf-8") as out:
            out.write(json.dumps(record | extra) + "\n")
        return self

    def user(self, prompt):
        self.prompt_id = str(uuid.uuid4())
        return self.add("user", prompt, promptId=self.prompt_id)

    def reply(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def call(self, tool, **arguments):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        return self.add(
            "assistant", [{"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments}]
        )

    def result(self, output="", failed=False, **details):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": output, "is_error": failed}
        return self.add("user", [block], toolUseResult=details or output)

    def write(self, name, text):
        self.repo.write({name: text})
        return self.call("Write", file_path=str(self.repo.root / name), content=text).result("Written.")

    def edit(self, name, old, new):
        self.repo.write({name: self.repo.read(name).replace(old, new)})
        return self.call(
            "Edit", file_path=str(self.repo.root / name), old_string=old, new_string=new
        ).result()

    def shell(self, command):
        """Really runs it. The pauses keep other files' times out of the command's window."""
        time.sleep(0.03)
        self.call("Bash", command=command)
        done = self.repo.run("sh", "-c", command, code=None)
        time.sleep(0.002)
        prefix = f"Exit code {done.returncode}\n" if done.returncode else ""
        self.result(prefix + done.stdout + done.stderr, failed=bool(done.returncode))
        time.sleep(0.03)
        return self

    def ran(self, command, error=None):
        """Lists a command without running it. It fails if there is an `error`."""
        self.call("Bash", command=command)
        return self.result() if error is None else self.result(f"Exit code 1\n{error}", failed=True)

    def after(self, tool, event="PostToolUse", fields=None, env=None, **arguments):
        """The note that a tool call gets."""
        return context_of(self.fire(event, env, tool_name=tool, tool_input=arguments, **fields or {}))

    def payload(self, event, **fields):
        place = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.repo.root)}
        return place | {"hook_event_name": event} | fields

    def fire(self, event, env=None, **fields):
        return self.repo.hook(event, self.payload(event, **fields), **(env or {}))

    def stop(self, **fields):
        """Also waits for what the hook finishes after it has returned, since a test may look at the index."""
        self.fire("Stop", **{"prompt_id": self.prompt_id} | fields)
        if clone := guess_folders(str(self.repo.root)):
            finishing.wait(clone.state, 60)
        return self

    def end(self, **fields):
        self.fire("SessionEnd", **fields)
        return self

    def turn(self, prompt, reply="Done.", **fields):
        return self.user(prompt).reply(reply).stop(**fields)

    def start(self, source="startup", **options):
        return context_of(self.fire("SessionStart", source=source, **options))

    def ask(self, prompt, **options):
        return context_of(self.fire("UserPromptSubmit", prompt=prompt, **options))

    @property
    def files(self):
        paths = self.repo.sessions.rglob(f"*_{self.id[:8]}*.md")
        return sorted(
            (path for path in paths if self.id in path.read_text(errors="replace")), key=lambda p: p.stem
        )

    @property
    def file(self):
        (path,) = self.files
        return path

    @property
    def text(self):
        return self.file.read_text()

    @property
    def bullets(self):
        return bullets_of(self.text)

    def hand_edit(self, old, new):
        assert old in self.text
        self.file.write_text(self.text.replace(old, new))


def code(word, lines=6):
    """Lines that no other word shares."""
    return "".join(f"{word}_step_{number} = run_{word}({number})\n" for number in range(lines))


def all_files(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def is_locked(path):
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def context_of(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def bullets_of(text):
    """Each turn's line, without its time."""
    return [
        line.partition(" — User: ")[2]
        for line in text.split("\n")
        if line.startswith("- ") and " — User: " in line
    ]
