"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import json
import re
import shlex
import shutil

import pytest
from support import REPOSITORY, run_quoth

from quoth import settings
from quoth.interfaces.cli import quoth
from quoth.interfaces.tools import TOOLS
from quoth.llm.providers import PROVIDERS
from quoth.store.notes import parse_note

PAGES = {
    path.relative_to(REPOSITORY).as_posix(): path.read_text(encoding="utf-8")
    for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def pages_with(language):
    return [page for page in PAGES if examples(page, language)]


@pytest.fixture
def example_workspace(notes):
    shutil.copytree(REPOSITORY / "examples/workspace", notes.root, dirs_exist_ok=True)


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_print_what_the_page_shows(example_workspace, page):
    """In order, on one copy of the example workspace. `...` stands for any text."""
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(examples(page, "console")), re.M):
        words = shlex.split(command)
        done = run_quoth(*words[words.index("quoth") + 1 :], cwd=REPOSITORY)
        pattern = ".*?".join(map(re.escape, expected.strip().replace("\n...", "...").split("...")))
        assert re.fullmatch(pattern, done.stdout.strip(), re.S), f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(example_workspace, page, capsys):
    for code in examples(page, "python"):
        exec(code, {})
    assert "make release" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES)
def test_every_command_shown_has_those_options(page):
    shown = re.findall(r"(?:^|`|\$ |run )quoth ([a-z-]+)([^`#|&;\n]*)", PAGES[page], re.M)
    for name, rest in shown:
        command = quoth.commands[name]
        command = getattr(command, "commands", {}).get("".join(rest.split()[:1]), command)
        known = {"--help", *(option for parameter in command.params for option in parameter.opts)}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= known, f"quoth {name}{rest}"


def test_the_example_config_and_entries_are_read_as_shown(home):
    settings.config_folder().mkdir(parents=True)
    (settings.config_folder() / "config.toml").write_text(examples("docs/settings.md", "toml")[0])
    assert settings.load().workspace == (home / "notes/agent").resolve()
    entries = parse_note("MEMORY.md", "\n".join(examples("docs/format.md", "markdown")).encode()).entries
    assert [entry.statement for entry in entries] == ["Billing runs on Postgres 17.", "Deploy on Tuesdays."]
    server = json.loads((REPOSITORY / ".mcp.json.example").read_text())["mcpServers"]["quoth"]
    assert {name.removeprefix("QUOTH_").lower() for name in server["env"]} <= set(settings.NAMES)


def test_every_command_tool_setting_and_provider_is_documented():
    tools, configuration = PAGES["docs/tools.md"], PAGES["docs/settings.md"]
    assert [name for name in quoth.commands if f"`quoth {name}`" not in tools] == []
    for tool in TOOLS:
        arguments = (
            f"`{name}`" if value is None else f"`{name}={json.dumps(value)}`" for name, value in tool.defaults.items()
        )
        assert f"| `{tool.name}` | {', '.join(arguments)} |" in tools
    assert [name for name in settings.NAMES if f"`QUOTH_{name.upper()}`" not in configuration] == []
    assert [p.name for p in PROVIDERS if f"| `{p.name}` |" not in configuration or p.main not in configuration] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*\.md|(?=#))#?([\w-]*)\)", PAGES[page]):
        file = (REPOSITORY / page).parent / target if target else REPOSITORY / page
        headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
        assert anchor in {"", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)}
