"""The list of commands, their help, and completion."""

from gitmem.apps.cli.app import MODULES, root


def test_alone_it_lists_only_the_everyday_commands(plain):
    listing = plain.mem()
    listed = {name for name in MODULES if f"\n  {name} " in listing}
    assert {"init", "recall", "why", "forget"} <= listed and len(listed) <= 12 and "help --all" in listing
    assert plain.mem("help") == plain.mem("-h") == listing
    assert plain.mem("completion", "bash", "--", "").split() == list(MODULES)


def test_everyday_commands_come_first_and_each_has_an_example(plain):
    listing = plain.mem("help", "--all")
    assert (
        listing.index("Everyday:") < listing.index("  recall ") < listing.index("Set-up:")
        and "...\n" not in listing.partition("Everyday")[2]
    )
    for name in MODULES:
        assert (
            f"\n  {name} " in listing
            and "git mem " in root.get_command(None, name).help.partition("Example: ")[2]
        )
    for name in ("why", "config get", "config set", "config list"):
        assert f"Example: git mem {name}" in plain.mem("help", *name.split())
    assert "Did you mean 'recall'?" in plain.refusal("recal", "x", code=2)


def test_bash_completes_commands_options_and_choices(plain):
    def completed(line):
        words = " ".join(f"'{word}'" for word in line.split(" "))
        script = f"""eval "$(git mem completion bash)"; COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}
                     _git_mem; echo "${{COMPREPLY[@]}}" """
        return plain.run("bash", "-c", script).stdout.split()

    assert completed("git mem rem") == completed("git-mem rem") == ["remember"]
    assert completed("git -C . mem recall --ex") == ["--expand"]
    assert completed("git mem work --result ") == ["pass", "fail"]
    assert completed("git mem config set recentK") == ["recentKeep"]
