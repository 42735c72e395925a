version: 1

workflow:
  default: execution

workflows:
  execution:
    description: Build each stage, check it, and close it with a bank commit.
    steps: [implement, verify, done]

# Shared by every workflow, unless it has instructions of its own.
instructions:
  discuss: |
    Ask the user about whatever the plan leaves open: the goal, the limits, and what is out of scope.
    Write the answers into the plan. Pass once the user agrees.
  sdd: |
    Write down the requirements and the design, in the plan or in a file that it links to. Give each
    requirement a way to test it. Pass when none is left vague.
  plan: |
    Split the plan into stages that can each be committed alone. Give each a "## Stage N: title" heading
    and its acceptance criteria as "- [ ]" boxes.
  implement: |
    Make the changes that this stage asks for, with their tests, and none that belong to a later stage.
    Commit the stage's code before you report. Leave .memory-bank/ out of that commit, and do not tick
    the plan: gitmem does both when the stage is done.
  verify: |
    Run the project's tests and linters, then check each of the stage's criteria against the code.
    Change nothing. Pass only if all of it holds and the stage's code is committed; otherwise fail,
    and name what broke.
