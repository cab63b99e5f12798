"""`quoth doctor` names each thing that needs a person, with its remedy."""

import os
import re
import shutil
import subprocess

import pytest
from provider import KEY
from support import current, fact, posix_only, run_quoth, snapshot

from quoth import Memory
from quoth.service import Service

pytestmark = pytest.mark.usefixtures("notes", "clock")


def problems():
    report = Service().doctor()
    found = [line[2:] for line in report.text.splitlines() if line.startswith("- ")]
    assert report.ok == (not found)
    return found


def test_a_sound_memory_is_described(memory, notes, llm):
    for city in ("Oslo", "Lisbon"):
        fact(memory, f"Ann lives in {city}.", key="home")
    memory.log("Swept the floor.")
    llm.calls.clear()
    before = snapshot(notes.root)

    done = run_quoth("doctor")

    assert done.returncode == 0 and done.stdout.endswith("Nothing needs fixing.\n")
    for part in (f"{notes.root} (QUOTH_WORKSPACE)", "1 daily-log", "1 replaced", "1 current", "Index: up to date"):
        assert part in done.stdout
    assert "keywords only" in done.stdout and re.search(r"LLM: .*openai/big.*QUOTH_LLM", done.stdout)
    assert KEY not in done.stdout and llm.calls == [] and snapshot(notes.root) == before


def test_a_new_user_has_nothing_to_fix(home, monkeypatch):
    monkeypatch.delenv("QUOTH_WORKSPACE")
    assert "the default; made on the first write" in Service().doctor().text
    assert problems() == [] and not (home / ".quoth").exists()


def test_a_missing_workspace_gives_status_1_and_the_remedy(tmp_path):
    done = run_quoth("doctor", "-w", str(tmp_path / "typo"))
    assert done.returncode == 1 and "quoth init" in done.stderr


def test_a_secret_is_located_and_not_repeated(notes):
    token = "ghp_" + "Zq7x" * 9
    notes.write("memory/ci.md", f"# CI\nIt uses {token}\n")
    done = run_quoth("doctor")
    assert done.returncode == 1 and "memory/ci.md:2 holds a secret" in done.stdout and "quoth purge" in done.stdout
    assert token not in done.stdout


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        ("MEMORY.md", "## FACT-2026-01-01-01\nwritten: 2026-01-01T10:00\n\nFact:\nTo", "MEMORY.md:1: .*no end marker"),
        ("MEMORY.md", "## FACT-2026-01-01-01\ntype: fact\n", "MEMORY.md:1: .*no statement.*delete it"),
        ("MEMORY.md", "## FACT-2026-01-01-01\nretracts: the old one\n", "`the old one`, which is no ID"),
        ("MEMORY.md", "## FACT-2026-01-01-01\nreplaces: the old one\n\nTea.\n", "`the old one`, which is no ID"),
        ("MEMORY (conflicted copy).md", "## FACT-2026-01-01-01\nTea.\n", r"copy\)\.md is a conflict copy.*Move"),
        ("memory/a.md", "<private>\nheron\n", "memory/a.md has a `<private>` that is never closed"),
    ],
)
def test_a_malformed_note_is_named(path, text, problem, notes):
    notes.write(path, text)
    (found,) = problems()
    assert re.search(problem, found)


def test_bad_settings_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("QUOTH_LLM", "openai/big")
    monkeypatch.setenv("QUOTH_EXTRA_DIRS", str(tmp_path / "vault"))
    llm, folder = problems()
    assert "OPENAI_API_KEY" in llm and "QUOTH_EXTRA_DIRS" in folder


def test_a_hooks_silent_fault_is_shown():
    run_quoth("hook", stdin=b"{")
    assert re.search(r"Hooks: last fault .*hook\.log.*JSONDecodeError", Service().doctor().text)


@posix_only
def test_each_odd_file_is_named_once_with_a_remedy(notes, tmp_path):
    folder = notes.write("memory/real.md", "The heron came back").parent
    links = {"loop": folder, "self.md": "self.md", "dangling.md": "nowhere", "out.md": notes.write("../out.md", "x")}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    (folder / "folder.md").mkdir()
    found = problems()
    assert sorted(line.split()[0] for line in found) == sorted(f"memory/{n}" for n in (*links, "pipe.md", "folder.md"))
    assert all(re.search("; (remove|repair|rename|move)", line) for line in found)


def test_an_unreadable_note_is_named_once(notes, monkeypatch):
    notes.write("memory/locked.md", "The heron came back")

    def refuse(path, *arguments, opened=os.open, **options):
        if str(path).endswith("locked.md"):
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refuse)
    assert problems() == ["memory/locked.md cannot be read (Permission denied); check its permissions."]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("options", [[], ["--union"]])
def test_entries_of_two_clones_are_named_after_a_merge_and_survive_tidy(options, memory, notes, tmp_path):
    for city in ("Oslo", "Lisbon"):
        fact(memory, f"Ann lives in {city}.", key="home")
    base, theirs = (shutil.copytree(notes.root, tmp_path / name) for name in ("base", "theirs"))
    fact(memory, "Tea is green.")
    fact(Memory(theirs), "Coffee is black.")
    subprocess.run(["git", "merge-file", *options, *(folder / "MEMORY.md" for folder in (notes.root, base, theirs))])

    found = "\n".join(problems())
    Service().tidy(apply=True)

    assert found.count("FACT-2026-03-11-03~") == 2 and ("conflict markers" in found) == (not options)
    assert current(memory) == ["Ann lives in Lisbon.", "Coffee is black.", "Tea is green."]
    assert "Oslo" in notes.read("memory/LONG_TERM.md")
