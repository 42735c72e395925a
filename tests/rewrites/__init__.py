"""The rewrite fuzzer: random chats and git operations, with `why` and fate checked after each step.

It keeps its own model of who wrote each line (`model.py`), which shares no code with gitmem. `team.py` takes the
steps, in the model and in a real repository. `judge.py` asks the real command, and compares its answers.

With `copies`, chats and people also copy each other's functions, and some lines stand in many functions. Lines
alone cannot always tell who wrote those: a copy whose original is deleted in the same commit looks like a move.

A **wrong statement** is any of these:

- `why` says that a turn wrote a line which another turn, or a person, wrote. If a person only changed a value in
  a chat's line, any chat that wrote a form of it is a right answer, and so is none. The same holds if a *program* changed it: a command
  that shows neither its files nor their lines, whose work cannot always be told from a person's.
- `why` says that a chat formatted or moved a line, or worked on a commit, and it did not.
- The model contradicts a turn's or a session's fate. `judge.FATES` says what each fate needs. A fate may
  leave out what a program did.

An answer is **unknown** if `why` names no author for a line that a chat wrote, or if the fate is `unknown` for a
turn or a session that wrote lines, or deleted some of HEAD's history. Its share is taken of those questions alone: saying nothing about a
person's line is right, but is not counted.
"""
