version: 1

workflow:
  aliases:
    governed: governed-execution
    strict: governed-execution

workflows:
  governed-execution:
    description: Build each stage, then have it verified, reviewed and judged before it closes.
    steps: [implement, verify, review, judge, fix, done]
    consolidate: false
    loop:
      returns_to: verify
      max_cycles: 2
      on_max_cycles: stop_for_human

instructions:
  review: |
    Read the stage's diff as if someone else wrote it; use a fresh subagent if you have one. Look for wrong
    behaviour, missing tests, security holes and needless complexity. Change nothing. Fail if a finding
    must be fixed before this ships, and give each with its file and line.
  judge: |
    Decide whether the stage may close. Weigh its criteria against the diff and the results so far, in a
    fresh subagent if you have one. Change nothing. Fail for an unmet criterion, a broken test, or a risk
    to security or data. If you pass, name any lesser findings in your message.
  fix: |
    Fix what the failed check found, and nothing else. Commit the fix before you report, leaving
    .memory-bank/ out of the commit. The checks then run again.
