"""In a large workspace the scan is skipped while the system reports no change. No change may slip past."""

import os
import shutil
import sys

import pytest
from support import posix_only

from quoth.store import workspace as module
from quoth.store.workspace import Workspace


@pytest.fixture
def watched(notes, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "WATCHED_FROM", 0)
    for path in ("memory/a.md", "memory/deep/b.md", "plain.md", "../vault/c.md"):
        notes.write(path, "one\n")

    def settle():
        workspace = Workspace(notes.root, [tmp_path / "vault"])
        for _ in range(3):
            workspace.memory_files()
        return workspace

    return settle


def swap_parent(notes):
    shutil.copytree(notes.root, notes.root.with_name("twin"))
    notes.root.rename(notes.root.with_name("old"))
    notes.root.with_name("twin").rename(notes.root)


CHANGES = {
    "append": lambda notes: notes.append("memory/deep/b.md", "two\n"),
    "new folder": lambda notes: notes.write("memory/new/er/d.md", "two\n"),
    "delete": lambda notes: (notes.root / "memory/a.md").unlink(),
    "rename a folder": lambda notes: (notes.root / "memory/deep").rename(notes.root / "memory/archive"),
    "touch": lambda notes: os.utime(notes.root / "memory/a.md", (1, 1)),
    "describe": lambda notes: notes.write("plain.md", "---\ndescription: now memory\n---\n"),
    "extra folder": lambda notes: notes.append("../vault/c.md", "two\n"),
    "another folder in its place": swap_parent,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen_at_once(watched, notes, change):
    workspace = watched()
    before = workspace.memory_files()
    CHANGES[change](notes)
    fresh = Workspace(notes.root, list(workspace.extras.values())).memory_files()
    assert workspace.memory_files() == fresh != before


@posix_only
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_change_through_a_link_is_seen(watched, notes, link):
    link(notes.write("elsewhere/real.md", "one\n"), notes.root / "memory/linked.md")
    workspace = watched()
    notes.append("elsewhere/real.md", "two\n")
    assert workspace.memory_files().files["memory/linked.md"][0] == len("one\ntwo\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked")
def test_an_unchanged_workspace_is_not_scanned_again(watched, notes):
    workspace = watched()
    if not workspace._watch.is_sound:
        pytest.skip("this file system is not trusted to report changes")
    assert workspace.memory_files() is workspace.memory_files()
