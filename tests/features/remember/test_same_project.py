"""The clones of one project on one machine share their facts."""

import shutil

import pytest

from gitmem.adapters.git.origins import network_address

URL = "https://forge.invalid/acme/shop.git"
FACT = "Use pnpm, never npm"


def clone(repo, name, url=URL, *flags):
    repo.git("clone", "-q", *flags, f"file://{repo.root}", repo.root.parent / name)
    other = repo.at(repo.root.parent / name)
    if url:
        other.git("remote", "set-url", "origin", url)
    return other


def init(repo):
    return repo.mem("init", "--agent", "none", "--no-import")


def texts(repo):
    return sorted(fact["text"] for fact in repo.json("facts"))


def purge(repo):
    return repo.mem("uninstall", "--purge", "--yes")


def holders(repo, text):
    return [path for path in repo.home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.fixture
def first(plain):
    plain.git("remote", "add", "origin", URL)
    init(plain)
    plain.pin(FACT)
    return plain


def test_the_spellings_of_a_url():
    spellings = ("git@Forge.invalid:Acme/shop", "ssh://git@ssh.forge.invalid:443/acme/shop.git/", URL,
                 "https://me:p%40ss@forge.invalid/acme/shop/?token=x", "forge.invalid:/acme/shop.git")  # fmt: skip
    assert set(map(network_address, spellings)) == {"forge.invalid/acme/shop"}
    assert network_address("git@ssh.a.invalid:v3/o/p/r") == network_address("https://o@a.invalid/o/p/_git/r")
    assert set(map(network_address, ("../shop", "/a/b:c", "file:///a/shop"))) == {""}


def test_which_clones_are_the_same_project(first):
    same = [
        clone(first, "ssh", "git@forge.invalid:acme/shop"),
        clone(first, "alias", "work:acme/shop.git"),
        clone(first, "local", None),
        clone(first, "shallow", "https://me:hunter2@forge.invalid/acme/shop", "--depth", "1"),
    ]
    for other in same:
        assert "Sharing curated memory (1 fact)" in init(other) and FACT in other.chat().start()
    assert "Sharing" not in init(same[0]) and not holders(first, "hunter2")
    from_template = clone(first, "blog", "https://forge.invalid/acme/blog")
    from_template.git("remote", "add", "upstream", URL)
    unrelated = first.at(first.root.with_name("unrelated"))
    first.git("init", "-q", unrelated.root)
    unrelated.commit({"other.txt": "x"})
    unrelated.git("remote", "add", "origin", URL)
    for other in (from_template, unrelated):
        assert "Sharing" not in init(other) and texts(other) == []


def test_facts_outlive_the_clone_but_do_not_pass_to_another_project_at_its_path(first):
    second, blog = clone(first, "second"), clone(first, "blog", "https://forge.invalid/acme/blog")
    shutil.rmtree(first.root)
    blog.root.rename(first.root)
    init(first), init(second)
    assert texts(first) == [] and texts(second) == [FACT]


def test_a_clone_of_a_template_that_has_since_got_its_own_origin(first):
    second = clone(first, "second")
    first.git("remote", "set-url", "origin", "https://forge.invalid/acme/blog")
    assert "Sharing" not in init(second)


@pytest.mark.parametrize("order", [1, -1])
def test_only_the_last_purge_deletes_the_facts(first, order):
    init(second := clone(first, "second"))
    one, other = (first, second)[::order]
    assert f"shared with {other.root}" in purge(one)
    assert texts(one) == [] and texts(other) == [FACT]
    assert "Deleted the project's" in purge(other) and not holders(first, "pnpm")


def test_a_clone_can_keep_apart(first):
    init(second := clone(first, "second"))
    first.mem("config", "set", "shareFacts", "off")
    assert "its own copy" in init(first) and "Sharing" not in init(second)
    second.pin("Lint first")
    assert texts(first) == [FACT] and texts(second) == ["Lint first", FACT]
    assert "Deleted the project's" in purge(second) and texts(first) == [FACT]


@pytest.mark.parametrize("use", [init, texts, lambda repo: repo.remember("Hello").end().repo.mem("flush")])
def test_clones_that_the_first_release_kept_apart_are_merged_whole(first, use):
    init(second := clone(first, "second", "https://forge.invalid/for/now"))
    second.remember("Never log tokens")
    second.mem("flush")
    file = second.memory_file()
    own = f"## Pinned\n- {FACT}\n- Ask <private>Ana</private> first\n<!--\n- Off\n-->\n## Mine\n- Lint\n## Learned\n"
    file.write_text(own.replace("\n", "\r\n"))
    second.run("cp", "-a", second.root, "../copy")
    second.git("remote", "set-url", "origin", URL)
    for folder in (file.parent, first.memory_file().parent):
        shutil.rmtree(folder / ".identities-v1")
        (folder / ".clones-v1").unlink()
    use(second)
    copy = first.at(first.root.with_name("copy"))
    assert texts(first) == texts(copy) == ["Ask [PRIVATE] first", "Lint", "Never log tokens", FACT]
    merged = first.memory_file().read_text()
    assert merged.count(FACT) == 1 and "<private>Ana" in merged and "- Off" in merged and not file.exists()
    assert "Kept" in purge(second) and "Kept" in purge(first) and "Deleted the project's" in purge(copy)
    assert not holders(first, "pnpm") and not file.parent.exists()


def test_a_broken_file_is_not_merged_and_nothing_is_lost(first):
    init(second := clone(first, "second", "https://forge.invalid/for/now"))
    second.memory_file().write_text("- Lint\n")
    second.git("remote", "set-url", "origin", URL)
    assert "not yet shared" in init(second) and texts(second) == ["Lint"] and texts(first) == [FACT]


def test_a_merge_does_not_bring_back_a_learned_fact_that_was_forgotten(first):
    init(second := clone(first, "second", "https://forge.invalid/for/now"))
    second.remember("Never log tokens")
    second.mem("flush")
    assert texts(second) == ["Never log tokens"]
    first.mem("forget", "--id", first.pin("Never log tokens"), "--yes")
    second.git("remote", "set-url", "origin", URL)
    assert texts(second) == texts(first) == [FACT]
