"""Which files a call reads: scopes, extra folders, project files and projects."""

import os

import pytest
from support import current, fact, paths, quoted, snapshot, with_and_without_keyword_index

from quoth import InputError, Memory

IDENTITY = {"SOUL.md", "IDENTITY.md", "MEMORY.md", "USER.md", "TOOLS.md", "HEARTBEAT.md", "AGENTS.md"}
MEMORY = {"memory/LONG_TERM.md", "memory/2026-03-05.md", "memory/deep/topic.md", "described.md"}
PROJECT = {"README.md", "src/app.py", "memory/data.csv", "src/keep.log"}
EXTRA = {"@vault/idea.md"}
NEVER = {
    ".env",
    ".git/config",
    "memory/.trash/old.md",
    "node_modules/left-pad/index.js",
    "deploy/server.pem",
    "credentials.json",
    "build/out.txt",
    "debug.log",
    "src/generated.py",
}


@pytest.fixture
def everything(notes, tmp_path, monkeypatch):
    for number, path in enumerate(sorted(IDENTITY | MEMORY | PROJECT | NEVER)):
        front = "---\ndescription: Stripes\n---\n" if path == "described.md" else ""
        notes.write(path, f"{front}Zebra sighting number {number}\n")
    notes.write("photo.dat", b"Zebra\0\1\2\0\0\3")
    notes.write(".gitignore", "build/\n*.log\nmemory/deep/\nMEMORY.md\n[\n")
    notes.write("src/.gitignore", "generated.py\n!keep.log\n")
    notes.write("../vault/idea.md", "Zebra sighting in the vault\n")
    monkeypatch.setenv("QUOTH_EXTRA_DIRS", str(tmp_path / "vault"))


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("identity", IDENTITY),
        ("memory", IDENTITY | MEMORY | EXTRA),
        ("project", IDENTITY | MEMORY | PROJECT),
        ("all", IDENTITY | MEMORY | PROJECT | EXTRA),
    ],
)
def test_a_scope_reads_its_files_and_no_others(everything, scope, expected, indexed):
    memory = Memory()
    if indexed:
        memory.index()
    assert set(paths(memory.recall("zebra sighting", scope))) == expected


def test_get_reads_exactly_what_recall_may_cite(everything, notes, tmp_path):
    memory = Memory()
    for path in IDENTITY | MEMORY | PROJECT | EXTRA | {str(notes.root / "USER.md"), "./memory\\deep\\topic.md"}:
        assert "Zebra" in memory.get(path).text
    outside = {"../vault/idea.md", str(tmp_path / "vault/idea.md"), "@vault/../workspace/.env", "~/x.md"}
    for path in NEVER | outside | {"photo.dat", "memory", "a\0b"}:
        with pytest.raises(InputError):
            memory.get(path)


def test_an_entry_in_the_long_term_file_belongs_to_identity(memory, notes):
    notes.write("memory/LONG_TERM.md", "Zebras are plain text\n\n## FACT-2025-01-01-01\nZebras have stripes\n")
    assert quoted(memory.recall_quick("zebras")) == ["Zebras have stripes"]


def test_extra_folders_are_told_apart_and_never_written(notes, tmp_path):
    for name in ("a", "b"):
        notes.write(f"../{name}/memory/idea.md", f"Zebra idea from folder {name}\n")
    before = snapshot(tmp_path / "a")
    memory = Memory(extra_dirs=os.pathsep.join(str(tmp_path / name / "memory") for name in ("a", "b")))
    assert set(paths(memory.recall("zebra"))) == {"@memory/idea.md", "@memory-2/idea.md"}
    memory.forget("@memory/idea.md:1")
    assert paths(memory.recall("zebra")) == ["@memory-2/idea.md"]
    assert snapshot(tmp_path / "a") == before


def test_a_missing_extra_folder_makes_the_reply_partial(notes, tmp_path):
    assert Memory(extra_dirs=tmp_path / "gone").recall("zebra").text.startswith("Partial: @gone/")


def test_a_newly_ignored_file_leaves_the_answers(memory, notes):
    notes.write("scratch.txt", "Zebra")
    assert paths(memory.recall_deep("zebra")) == ["scratch.txt"]
    notes.write(".gitignore", "scratch.txt")
    assert paths(memory.recall_deep("zebra")) == []


@with_and_without_keyword_index
def test_a_project_leaves_out_the_others_and_without_one_each_is_labelled(memory):
    for project in ("Web Shop", "blog", ""):
        fact(memory, f"Deploys of {project or 'anything'} need review", project=project)
        memory.log(f"Deployed {project or 'anything'} today", project=project, title="Release")
    project = "web shop"
    for reply in (
        memory.recall("deploy", project=project),
        memory.search("deploy", project=project),
        memory.recall("what did we do today", project=project),
        memory.overview(project=project),
    ):
        assert "Web Shop" in reply.text
        assert "anything" in reply.text
        assert "blog" not in reply.text
    for block in memory.recall("deploy").blocks:
        assert all(("blog" in quote.text) == ("blog" in block.labels) for quote in block.quotes)
    assert "blog" in memory.recall("deploy").text


def test_the_default_project_applies_to_reads_and_writes(notes):
    shop, blog = Memory(project="shop"), Memory(project="blog")
    fact(shop, "Uses Stripe")
    fact(shop, "Uses tabs", project="*")
    assert current(blog) == ["Uses tabs"]
    assert current(shop) == current(blog, project="*") == ["Uses Stripe", "Uses tabs"]


@with_and_without_keyword_index
def test_a_collection_is_one_visibility(memory):
    for visibility in ("private", "public", "learning"):
        memory.log(f"Zebra fact kept {visibility}", visibility=visibility)
    for visibility in ("private", "public", "learning"):
        assert quoted(memory.search("zebra", collection=visibility)) == [f"Zebra fact kept {visibility}"]
