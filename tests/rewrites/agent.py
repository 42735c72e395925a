"""An agent that brings a worktree's files to a given state, by its tools or by the shell, as Claude Code would."""

import difflib
import json

from harness import BIN


def fire(chat, event, **fields):
    """Run a hook, in a fork if there is a server: a new process would cost more than the rest of the step."""
    repo = chat.repo
    if not repo.fork_server:
        chat.fire(event, **fields)
        return
    env = repo.env | {"CLAUDE_PROJECT_DIR": str(repo.root)}
    argv = [str(BIN / "git-mem"), "hook", "claude", event]
    repo.fork_server.run(argv, json.dumps(chat.payload(event, **fields)), repo.root, env)


def _changed(old, new):
    return [path for path in sorted(old | new) if old.get(path) != new.get(path)]


def by_tools(chat, old, new):
    for path in _changed(old, new):
        if path not in new:
            chat.shell(f"rm {path}")
        elif path not in old:
            chat.write(path, new[path])
        else:
            diff = list(difflib.unified_diff(old[path].splitlines(), new[path].splitlines(), lineterm=""))
            patch = [{"lines": [line for line in diff[2:] if not line.startswith("@@")]}]
            chat.call("Write", file_path=str(chat.repo.root / path), content=new[path])
            chat.repo.write({path: new[path]})
            chat.result("Updated.", type="update", structuredPatch=patch)


def _script(old, new):
    return "".join(
        f"cat > {path} <<'END'\n{new[path]}END\n" if path in new else f"rm {path}\n"
        for path in _changed(old, new)
    )


def by_heredoc(chat, old, new):
    chat.shell(_script(old, new))


def by_program(chat, old, new):
    """As a formatter or a generator does: the command shows neither the files' names nor their lines."""
    program = chat.repo.home / "tool"
    program.write_text("#!/bin/sh\n" + _script(old, new))
    program.chmod(0o755)
    chat.shell(str(program))
