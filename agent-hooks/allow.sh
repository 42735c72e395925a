#!/bin/sh
# A plugin cannot add permission rules, so this hook approves the tools that only read. hooks.json names them.
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
