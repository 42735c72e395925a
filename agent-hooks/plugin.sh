#!/bin/sh
# The Claude Code plugin's way into gitmem. It stands back where `git mem init` has installed the same.
if grep -qs "git-mem'\{0,1\} hook claude SessionStart" \
    "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json"; then
    [ "$1" = hook ] || echo "gitmem: git mem init has registered these tools already" >&2
    exit 0
fi
exec git-mem "$@"
