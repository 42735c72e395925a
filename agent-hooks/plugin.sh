#!/bin/sh
# The Claude Code plugin's way into gitmem. It stands back where `git mem init` has installed the same.

# An MCP server with no tools, since Claude Code shows one that exits as failed. It does without git-mem,
# which `init` does not need on PATH, and which would hold a second Python for the length of the chat.
serve_no_tools() {
    while IFS= read -r request; do
        id=$(printf '%s\n' "$request" | sed -nE 's/.*"id": *([0-9]+|"[^"]*").*/\1/p')
        [ -n "$id" ] || continue # a notification gets no answer
        case $request in
        *'"initialize"'*)
            answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},'
            answer=$answer'"serverInfo":{"name":"gitmem","version":"1"}}'
            ;;
        *'"tools/list"'*) answer='"result":{"tools":[]}' ;;
        *'"ping"'*) answer='"result":{}' ;;
        *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
        esac
        printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
    done
}

if grep -qs "git-mem'\{0,1\} hook claude SessionStart" \
    "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json"; then
    [ "$1" = hook ] || serve_no_tools
    exit 0
fi
exec git-mem "$@"
