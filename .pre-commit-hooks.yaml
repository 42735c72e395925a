# verbose: these hooks always pass, and pre-commit hides the output of a hook that passes.
- id: gitmem
  name: gitmem
  description: Warn when the memory bank is stale, or when private text is about to be committed.
  entry: sh -c '! command -v git-mem >/dev/null || git-mem hook git pre-commit || true'
  language: system
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
- id: gitmem-post-commit
  name: gitmem
  description: Warn when the memory bank is stale, and queue the linking of sessions to the commit.
  entry: sh -c '! command -v git-mem >/dev/null || git-mem hook git post-commit || true'
  language: system
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
