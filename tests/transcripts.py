"""Made-up transcripts of Codex CLI and Gemini CLI, in the shapes that the real clients write."""

import json
from datetime import UTC, datetime

STAMP = datetime.now(UTC).isoformat()


def dump(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def stored_text(repo):
    (path,) = repo.sessions.glob("2*.md")
    return path.read_text()


def event(kind, **fields):
    return {"timestamp": STAMP, "type": "event_msg", "payload": {"type": kind, **fields}}


def raw(kind, **fields):
    return event(kind, **fields) | {"type": "response_item"}


class _Chat:
    def add(self, *records):
        self.records += records
        dump(self.path, self.records)
        return self

    def fire(self, name, env=None, **fields):
        payload = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.repo.root)}
        command = ("git-mem", "hook", self.client, name)
        return self.repo.run(*command, stdin=json.dumps(payload | fields), **env or {}).stdout


class CodexChat(_Chat):
    """`forms` says how messages are reported: as an "item", as an older "event", or as both."""

    client = "codex"

    def __init__(self, repo, forms="item", thread="chat", file=None, **meta):
        self.repo, self.forms, self.id, self.turns, self.items = repo, forms.split(), thread, 0, 0
        self.path = (
            repo.home / f".codex/sessions/2026/12/01/rollout-2026-12-01T09-00-00-{file or thread}.jsonl"
        )
        meta = {"id": thread, "cwd": str(repo.root), "base_instructions": {"text": "Be good"}, **meta}
        self.records = [{"timestamp": STAMP, "type": "session_meta", "payload": meta}]

    def item(self, kind, **fields):
        self.items += 1
        return event("item_completed", item={"type": kind, "id": f"{self.path.stem}-{self.items}", **fields})

    def message(self, text, kind="UserMessage"):
        told = {
            "item": self.item(kind, content=[{"type": "text", "text": text}]),
            "event": event(kind.lower().replace("message", "_message"), message=text),
        }
        return [told[form] for form in self.forms] if text else []

    def edit(self, name):
        changes = {str(self.repo.root / name): {"type": "add", "content": "A = 1\n"}}
        if "item" in self.forms:
            return self.item("FileChange", changes=changes)
        return event("patch_apply_end", call_id=name, success=True, changes=changes)

    def turn(self, prompt, *between, reply="Done.", turn=None):
        self.turns += 1
        start, end = (
            event(kind, turn_id=turn or f"t{self.turns}") for kind in ("task_started", "task_complete")
        )
        return self.add(start, *self.message(prompt), *between, *self.message(reply, "AgentMessage"), end)


class GeminiChat(_Chat):
    client = "gemini"

    def __init__(self, repo, session="chat", file="session-1.jsonl", **header):
        self.repo, self.id, self.path = repo, session, repo.home / ".gemini/tmp/shop/chats" / file
        self.records = [{"sessionId": session, "projectHash": "0", **header}]
        self.add().user("<session_context>The date is today.</session_context>")
        (repo.home / ".gemini/tmp/shop/.project_root").write_text(str(repo.root))

    def _message(self, kind, content, **fields):
        name = f"{self.id}-{len(self.records)}"
        return self.add({"id": name, "timestamp": STAMP, "type": kind, "content": content, **fields})

    def user(self, *texts, **fields):
        return self._message("user", [{"text": text} for text in texts], **fields)

    def reply(self, text="Done."):
        return self._message("gemini", text)

    def call(self, tool, arguments, output="", **fields):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {
            "id": f"{self.id}-call-{len(self.records)}",
            "name": tool,
            "args": arguments,
            "status": "success",
        }
        return self._message("gemini", "", toolCalls=[call | {"result": result, **fields}])
