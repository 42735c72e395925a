"""Chats that write transcripts and fire hooks as Copilot CLI, Qwen Code, pi, OpenCode 1 and 2, and Cursor do.

`tests/adapters/clients/test_real_more_clients.py` holds these formats against the real clients, except Cursor's.
"""

import json
import re
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

from harness import Chat


def _compact(value):
    return json.dumps(value, separators=(",", ":"))


def _now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _name():
    return uuid.uuid4().hex


class _Chat:
    """`user`, `reply` and `tool` write records. `edit` and `ran` are calls of the client's own tools."""

    EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "guard": "PreToolUse"}
    files, file, text, bullets = Chat.files, Chat.file, Chat.text, Chat.bullets

    def __init__(self, repo, folder=None):
        self.repo, self.id, self.last = repo, str(uuid.uuid4()), None
        self.folder = str(folder or repo.root)
        self.transcript = repo.home / self.path()
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.begin()

    def begin(self):
        pass

    def append(self, record):
        with self.transcript.open("a") as out:
            out.write(_compact(record) + "\n")
        return self

    def payload(self):
        return {"session_id": self.id, "cwd": self.folder, "transcript_path": str(self.transcript)}

    def fire(self, moment, env=None, **fields):
        """Return all that the hook printed."""
        stdin = json.dumps(self.payload() | {"timestamp": _now()} | fields)
        return self.repo.run(
            "git-mem", "hook", self.client, self.EVENTS[moment], stdin=stdin, **env or {}
        ).stdout

    def ask(self, prompt, env=None):
        told = self.fire("prompt", env, prompt=prompt)
        self.user(prompt)
        return told

    def stop(self, env=None):
        self.fire("stop", env)
        return self

    def turn(self, prompt, reply="Done."):
        return self.user(prompt).reply(reply).stop()

    def changed(self, name, old, new):
        self.repo.write({name: self.repo.read(name).replace(old, new)})
        return f"{self.folder}/{name}"

    def may_add_memory(self):
        return "does not ask" not in self.fire("guard", tool_name=self.ADD_TOOL)


class Copilot(_Chat):
    client, ADD_TOOL = "copilot", "gitmem-memory_add"
    EVENTS = {
        "start": "sessionStart",
        "prompt": "userPromptSubmitted",
        "stop": "agentStop",
        "guard": "preToolUse",
    }

    def path(self):
        return f".copilot/session-state/{self.id}/events.jsonl"

    def payload(self):
        return {"sessionId": self.id, "cwd": self.folder}

    def event(self, kind, **data):
        return self.append({"type": kind, "data": data, "id": _name(), "timestamp": _now()})

    def begin(self):
        self.event("session.start", sessionId=self.id, context={"cwd": self.folder, "branch": "main"})

    def user(self, prompt):
        return self.event("user.message", content=prompt, transformedContent=f"{prompt}\n# Relevant Memory")

    def reply(self, text):
        self.event("assistant.message", content=text, toolRequests=[])
        return self.event("hook.start", hookType="agentStop")

    def tool(self, tool, arguments, said="", **more):
        self.event("tool.execution_start", toolCallId=(call := _name()), toolName=tool, arguments=arguments)
        result = {"content": f"{said}\n# Memory Note", "detailedContent": said or "Done."}
        return self.event("tool.execution_complete", toolCallId=call, success=True, result=result, **more)

    def edit(self, name, old, new):
        return self.tool("edit", {"path": self.changed(name, old, new), "old_str": old, "new_str": new})

    def ran(self, command, output, code):
        return self.tool(
            "bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {code}>"
        )


class Qwen(_Chat):
    client, ADD_TOOL = "qwen", "mcp__gitmem__memory_add"

    def path(self):
        return f".qwen/projects/{re.sub('[^A-Za-z0-9]', '-', self.folder)}/chats/{self.id}.jsonl"

    def record(self, kind, *parts, **more):
        frame = {"uuid": _name(), "parentUuid": self.last, "sessionId": self.id, "cwd": self.folder}
        self.last = frame["uuid"]
        return self.append(frame | {"timestamp": _now(), "type": kind, "message": {"parts": parts}} | more)

    def user(self, prompt):
        added = "<qwen:user-prompt-submit-context># Relevant Memory</qwen:user-prompt-submit-context>"
        return self.record("user", {"text": prompt}, {"text": added}, provenance="real_user")

    def reply(self, text):
        return self.record("assistant", {"text": "Hmm.", "thought": True}, {"text": text})

    def tool(self, tool, arguments, status="success", **shown):
        self.record("assistant", {"functionCall": {"id": (call := _name()), "name": tool, "args": arguments}})
        answer = {"functionResponse": {"id": call, "response": {"output": "# Memory Note"}}}
        return self.record("tool_result", answer, toolCallResult={"status": status, "resultDisplay": shown})

    def edit(self, name, old, new):
        return self.tool(
            "edit", {"file_path": self.changed(name, old, new), "old_string": old, "new_string": new}
        )

    def ran(self, command, output, code):
        return self.tool("run_shell_command", {"command": command}, "error", output=output, exitCode=code)


class Pi(_Chat):
    client, ADD_TOOL = "pi", "mcp__gitmem__memory_add"

    def path(self):
        return f".pi/agent/sessions/-{self.folder.replace('/', '-')}--/2026_{self.id}.jsonl"

    def begin(self):
        self.append({"type": "session", "version": 3, "id": self.id, "cwd": self.folder})
        self.message("system", "You are an agent.")

    def message(self, role, *blocks, **more):
        content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
        frame = {"type": "message", "id": _name()[:8], "parentId": self.last, "timestamp": _now()}
        self.last = frame["id"]
        return self.append(frame | {"message": {"role": role, "content": content} | more})

    def user(self, prompt):
        return self.message("user", prompt)

    def reply(self, text):
        return self.message("assistant", {"type": "thinking", "thinking": "Hmm."}, text, stopReason="stop")

    def tool(self, tool, arguments, said="Done.", failed=False):
        self.message(
            "assistant", {"type": "toolCall", "id": (call := _name()), "name": tool, "arguments": arguments}
        )
        return self.message("toolResult", said, "# Memory Note", toolCallId=call, isError=failed)

    def edit(self, name, old, new):
        self.changed(name, old, new)
        return self.tool("edit", {"path": name, "edits": [{"oldText": old, "newText": new}]})

    def ran(self, command, output, code):
        return self.tool("bash", {"command": command}, f"{output}\n\nCommand exited with code {code}", True)


class Opencode1(_Chat):
    client, ADD_TOOL, CHATS = "opencode", "gitmem_memory_add", "session"
    TABLES = """
        PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, title, time_created, time_updated);
        CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data);
    """
    clock = 0  # milliseconds, which never stand still

    def path(self):
        return ".local/share/opencode/opencode.db"

    def payload(self):
        return {"session_id": self.id, "cwd": self.folder}

    def tick(self):
        Opencode1.clock = max(Opencode1.clock + 1, int(time.time() * 1000))
        return Opencode1.clock

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.transcript)) as db, db:
            db.executescript(self.TABLES)
            db.execute(statement, values)
        return self

    def insert(self, table, *values):
        return self.sql(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    def begin(self):
        self.id, now = f"ses_{self.id[:23].replace('-', '')}", self.tick()
        self.insert(self.CHATS, self.id, None, self.folder, "New session - today", now, now)

    def message(self, role, *parts, name=None):
        name, now = name or f"msg_{_name()}", self.tick()
        self.insert("message", name, self.id, now, now, _compact({"role": role, "time": {"completed": now}}))
        for place, part in enumerate(parts):
            self.insert("part", place, name, self.id, now, _compact(part))
        return self

    def ask(self, prompt, env=None):
        told = self.fire("prompt", env, prompt=prompt, prompt_id=(name := f"msg_{_name()}"))
        self.user(prompt, name)
        return told

    def user(self, prompt, name=None):
        added = {"type": "text", "text": "# Relevant Memory", "synthetic": True}
        return self.message("user", {"type": "text", "text": prompt}, added, name=name)

    def reply(self, text):
        return self.message(
            "assistant", {"type": "reasoning", "text": "Hmm."}, {"type": "text", "text": text}
        )

    def tool(self, tool, arguments, **details):
        state = {"status": "completed", "input": arguments, "output": "# Memory Note", "metadata": details}
        return self.message("assistant", {"type": "tool", "tool": tool, "callID": _name(), "state": state})

    def edit(self, name, old, new):
        return self.tool(
            "edit", {"filePath": self.changed(name, old, new), "oldString": old, "newString": new}
        )

    def ran(self, command, output, code):
        return self.tool("bash", {"command": command}, output=output, exit=code)


class Opencode2(Opencode1):
    CHATS = "session_v2"
    TABLES = """
        PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, directory, title, time_created, time_updated);
        CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_created, time_updated, data);
    """

    def row(self, kind, name=None, **data):
        now = self.tick()
        fields = (kind, now, now, now, _compact(data | {"time": {"completed": now}}))
        return self.insert("session_message", name or f"msg_{_name()}", self.id, *fields)

    def user(self, prompt, name=None):
        return self.row("synthetic", text="# Relevant Memory").row("user", name, text=prompt)

    def message(self, role, *parts):
        return self.row(role, content=parts)

    def tool(self, tool, arguments, output="Done.", **details):
        content = [{"type": "text", "text": text} for text in (output, "# Memory Note")]
        state = {"status": "completed", "input": arguments, "content": content, "metadata": details}
        return self.message("assistant", {"type": "tool", "name": tool, "id": _name(), "state": state})


class Cursor(_Chat):
    client, ADD_TOOL = "cursor", "MCP:memory_add"
    EVENTS = {"start": "sessionStart", "prompt": "beforeSubmitPrompt", "stop": "stop", "guard": "preToolUse",
              "tool": "postToolUse", "failure": "postToolUseFailure"}  # fmt: skip

    def path(self):
        project = re.sub("[^A-Za-z0-9]+", "-", self.folder).strip("-")
        return f".cursor/projects/{project}/agent-transcripts/{self.id}/{self.id}.jsonl"

    def payload(self):
        chat = {"conversation_id": self.id, "cursor_version": "3.20.17", "transcript_path": None}
        return chat | {"workspace_roots": [self.folder]}

    def message(self, role, *blocks):
        content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
        return self.append({"role": role, "message": {"content": content}})

    def user(self, prompt):
        when = datetime.now(UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
        added = f"<timestamp>{when}</timestamp>\n<attached_files># Relevant Memory</attached_files>"
        return self.message("user", f"{added}\n<user_query>\n{prompt}\n</user_query>")

    def reply(self, text):
        return self.message("assistant", f"{text}\n\n[REDACTED]").append(
            {"type": "turn_ended", "status": "success"}
        )

    def tool(self, tool, arguments):
        return self.message("assistant", {"type": "tool_use", "name": tool, "input": arguments})

    def edit(self, name, old, new):
        return self.tool(
            "StrReplace", {"path": self.changed(name, old, new), "old_string": old, "new_string": new}
        )

    def ran(self, command, output, code, env=None):
        result = json.dumps({"output": output, "exitCode": code})
        self.told = self.fire(
            "tool", env, tool_name="Shell", tool_input={"command": command}, tool_output=result, duration=900
        )
        return self.tool("Shell", {"command": command})


CHATS = [Copilot, Qwen, Pi, Opencode1, Opencode2, Cursor]
