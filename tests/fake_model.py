"""A scripted model for the `command` back end."""

import json
import sys
from pathlib import Path

SUMMARY = "### What changed\n- Webhook retries\n\n### Decisions\n- Five attempts, as the provider asks\n\n### Open questions\n(none)\n\n### Files\n- hooks.py"
_PROGRAM = """\
import json, subprocess, sys
from pathlib import Path
folder, prompt = Path(__file__).parent, sys.stdin.read()
with (folder / "calls.jsonl").open("a") as log:
    log.write(json.dumps(prompt) + "\\n")
rule = next(rule for start, rule in json.loads((folder / "rules.json").read_text()).items() if prompt.startswith(start))
if "run" in rule:
    subprocess.run(rule["run"], shell=True, check=True, stdout=sys.stderr)
print(rule["say"])
sys.exit(rule.get("code", 0))
"""
_STARTS = {
    "summary": "Summarise",
    "notes": "Read this log",
    "recap": "Write the entry",
    "judge": "Here are two",
    "learn": "Decide which",
}


class FakeModel:
    def __init__(self, repo):
        self.folder = Path(repo.home) / "model"
        self.folder.mkdir()
        (self.folder / "model.py").write_text(_PROGRAM)
        self.rules = {}
        self.on("summary", SUMMARY).on("notes", "[]").on("learn", "[]").on("recap", "- Recapped it").on(
            "judge", "CONFIRMED. They differ."
        )
        repo.env.update(
            MB_SUMMARY_BACKEND="command", MB_SUMMARIZE_BIN=f"{sys.executable} {self.folder / 'model.py'}"
        )

    def on(self, kind, say, **rule):
        self.rules[_STARTS[kind]] = {"say": say} | rule
        (self.folder / "rules.json").write_text(json.dumps(self.rules))
        return self

    def calls(self, kind=None):
        log = self.folder / "calls.jsonl"
        prompts = map(json.loads, log.read_text().splitlines()) if log.exists() else ()
        return [prompt for prompt in prompts if prompt.startswith(_STARTS.get(kind, ""))]
