"""The `quoth` command, and the Python API beside it."""

import json
import subprocess
import sys

import pytest
from support import REPOSITORY, fact, run_quoth, snapshot

import quoth
from quoth.interfaces.cli import main


@pytest.fixture
def run(notes, monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["quoth", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return run


def test_version(run):
    assert run("--version").out == f"quoth {quoth.__version__}\n"


def test_init_creates_only_what_is_missing(run, tmp_path):
    folder = tmp_path / "new" / "place"
    assert "MEMORY.md" in run("init", folder).out
    (folder / "MEMORY.md").write_bytes(b"Mine")
    (folder / "memory").rmdir()
    assert "MEMORY.md" not in run("init", folder).out
    assert "nothing was changed" in run("init", "-w", folder).out
    assert snapshot(folder) == {"MEMORY.md": b"Mine"}
    assert (folder / "memory").is_dir()


def test_each_command_does_what_its_tool_does(run, notes):
    notes.write("app.py", "retries = 3")
    old = json.loads(run("store", "Billing", "runs", "on", "MySQL", "--reason", "Known", "--key", "db", "--json").out)
    new = run("store", "Billing runs on Postgres", "--type", "fact", "--replaces", old["id"]).out.split()[1]
    assert run("log", "- Priced the hosting", "--title", "Costs").out.startswith("Logged at memory/")
    assert "Indexed 3 files" in run("index").out
    assert "4: - Priced the hosting" in run("recall", "hosting").out
    assert run("recall", "hosting", "--quick").out.startswith("No memory found in scope identity")
    assert "1: retries = 3" in run("recall", "retries", "--deep").out
    assert "score" in run("search", "hosting", "-n", "1").out
    assert run("search", "hosting", "--public-only").out.startswith("No memory found")
    assert "1: # Memory" in run("get", "MEMORY.md", "--lines", "1").out
    assert "MySQL" in run("history", "db").out
    assert "Costs" in run("overview").out
    assert run("forget", new).out.startswith(f"Forgot {new}")


def test_json_is_the_typed_result_and_verbose_goes_to_stderr(run, notes, memory):
    notes.write("memory/a.md", "The kiln is electric")
    printed = run("--json", "recall", "kiln", "--verbose")
    result = json.loads(printed.out)
    assert (result["text"], result["outcome"]) == (memory.recall("kiln").text, "found")
    assert result["blocks"][0]["quotes"] == [{"line": 1, "text": "The kiln is electric"}]
    assert all(f"{stage}:" in printed.err for stage in ("scan", "manager", "workers", "synthesis"))
    assert run("recall", "kiln").err == ""


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["store", "Use tabs"], 2, "`reason` is required"),
        (["recall", "x", "--scope", "world"], 2, "`scope` must be one of"),
        (["recall", "x", "--quick", "--as-of", "today"], 2, "--quick does not go with --as-of"),
        (["search", "x", "--public-only", "--learnings"], 2, "Choose one"),
        (["log", "--titel", "Costs", "text"], 2, "--titel"),
        (["recall", "x", "-w", "no-such-folder"], 1, "quoth init"),
    ],
)
def test_a_mistake_gets_a_message_and_a_status(run, arguments, status, complaint):
    printed = run(*arguments, status=status)
    assert printed.out == ""
    assert complaint in printed.err


def test_the_example_workspace_answers_and_is_left_untouched(run):
    example = REPOSITORY / "examples" / "workspace"
    before = snapshot(example)
    assert "Postgres" in run("recall", "what does billing run on", "-w", example).out
    assert snapshot(example) == before


def test_text_survives_a_legacy_locale(notes):
    text = "Đà Nẵng 会议 🎉"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    notes.write("memory/会议.md", "Agenda for the 会议")
    assert run_quoth("store", text, "--type", "fact", **locale).returncode == 0
    assert run_quoth("log", "-", stdin=f"Flew to {text}".encode(), **locale).returncode == 0
    assert f"\n{text}\n" in notes.read("MEMORY.md")
    found = run_quoth("recall", "会议", **locale).stdout
    assert f": {text}\n" in found
    assert f": Flew to {text}\n" in found
    assert "## memory/会议.md\n1: Agenda for the 会议" in found


def test_commands_start_without_the_mcp_sdk(notes):
    script = "import sys, quoth.interfaces.cli, quoth.api; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_python_functions_return_the_reply_text(memory, notes, capsys):
    fact(memory, "The kiln is electric", project="studio")
    assert quoth.recall("kiln") == memory.recall("kiln").text
    assert quoth.recall_quick("kiln", workspace=notes.root) == memory.recall_quick("kiln").text
    assert quoth.recall_deep("kiln", True, str(notes.root)) == memory.recall_deep("kiln").text
    assert "manager:" in capsys.readouterr().err
    assert quoth.recall("kiln", config_overrides={"project": "shop"}).startswith("No memory found")
    with pytest.raises(quoth.InputError, match="unknown keys: depth"):
        quoth.recall("kiln", config_overrides={"depth": 2})


def test_every_public_name_exists():
    assert all(getattr(quoth, name) for name in quoth.__all__)
    assert not hasattr(quoth, "remember")
