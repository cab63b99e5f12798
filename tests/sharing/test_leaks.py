"""What a shared caller is told must not depend on anything private."""

import json
import random
import shutil

import pytest
from mcp import Client, MCPError, types
from support import posix_only, statuses

from quoth.errors import InputError
from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer
from quoth.service import Service

pytestmark = pytest.mark.anyio
LOG = "memory/2026-03-05.md"
TEMPLATE = types.ResourceTemplateReference(type="ref/resource", uri="memory://files/{+path}")

# Each `%` becomes a marker. Any of these may follow any other in a log.
PRIVATE_SECTIONS = [
    "## % kiln\n- kiln %",
    "## % [private]\n- kiln %",
    "## [PRIVATE] % [public]\n- kiln %",
    "## % [public](https://example.com)\n- kiln %",
    "## % `[public]`\n- kiln %",
    "## %\n<!-- project: % -->\n- kiln %\n### Child [public]\n- The kiln is warm\n### %\n- %",
    "## Parent [public]\n- The kiln is new\n### % [Private]\n- kiln %\n#### %\n- %",
    "## Span [learning]\n- kiln <private>%\n%</private> cools\n- kiln password: %9X",
    "## Fence [public]\n```\n## %\n%\n```\n- kiln %",
    "## Indent [public]\n- The kiln is tall\n  ## %\n- kiln %",
    "## Setext [public]\n- The kiln is wide\n\n%\n---\nkiln %",
    "## Html [public]\n- The kiln is deep\n<h2>%</h2>\nkiln %",
    "## Hidden end [public]\n<private>\n## %\n</private>\n- kiln %",
    "## %\n```\n## % [public]\n%\n```\n ## % [public]\n> ## % [public]\n- kiln %",
    "## Table %\n| % | kiln |\n|---|---|\n| % | Maya % |",
]
PRIVATE_FILES = {
    "SOUL.md": "# %\nkiln %\n",
    "USER.md": "Maya % likes the kiln\n",
    "memory/topic.md": "---\nname: %\ndescription: kiln %\n---\n%\n## Open [public]\n- The kiln is shared\n",
    "memory/%.md": "kiln %\n",
    "memory/%/2026-03-06.md": "## %\nkiln %\n",
    "memory/shared/tips.md": "- kiln gloves help\n## % [private]\n- kiln %\n",
    "memory/shared/data.txt": "kiln %\n",
    "memory/session-digests/2026-03-05-a.md": "## 10:00 %\n- Asked: kiln %\n",
    "memory/LONG_TERM.md": (
        "# Long term [public]\n\n## FACT-2026-01-01-01\nFact: kiln %\n\n"
        "## FACT-2026-01-01-02\nvisibility: public\nFact: kiln\n### % [private]\n%\n\n"
        "## FACT-2026-01-01-03 [private]\nvisibility: public\nFact: kiln %\n\n"
        "## FACT-2026-01-01-04\nvisibility: public\nFact: kiln\n  ## %\n%\n\n"
        "## FACT-2026-01-01-05\nwritten: 2026-01-01T10:00:00+00:00\nvisibility: public\n\nFact:\nkiln torn %\n"
    ),
    "MEMORY (conflicted copy).md": "## FACT-2026-01-02-01\nFact: kiln %\n",
    "src/notes.md": "## Kiln [public]\nkiln %\n",
    "README.md": "## Kiln [public]\nkiln %\n",
    ".env": "KILN=%\n",
    "../extra/a.md": "## Kiln [public]\nkiln %\n",
}


def plant(notes, seed, marker):
    chance = random.Random(seed)
    sections = chance.sample(PRIVATE_SECTIONS, len(PRIVATE_SECTIONS))
    for number in range(4):
        sections.insert(chance.randrange(len(sections)), f"## Open {number} [public]\n- The kiln has shelf {number}")
    log = "# 2026-03-05 %\n\n" + "".join(section + chance.choice(["\n", "\n\n"]) for section in sections)
    for path, text in {**PRIVATE_FILES, LOG: log}.items():
        text = text.replace("%", marker).replace("\n", chance.choice(["\n", "\r\n"]))
        notes.write(path.replace("%", marker), text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"])))

    owner = Service(llm="off")

    def fact(statement, **fields):
        return owner.store(statement, type="fact", **fields).id

    fact(f"kiln {marker}", key=marker, area=marker, project=marker, reason=marker)
    fact(f"The kiln was {marker}", key="fuel")
    fact("The kiln burns gas", key="fuel", visibility="public")
    fact("The kiln is in the shed", key="place", visibility="public")
    fact(f"The kiln is in {marker}", key="place")
    fact(f"The kiln will burn {marker}", key="fuel", since="2027-01-01")
    owner.forget(fact(f"kiln mistake {marker}", visibility="public"), reason=marker)
    logged = owner.log(f"kiln slip {marker}", date="2026-03-07", visibility="public")
    owner.forget(f"{logged.path}:{logged.line + 1}", reason=marker)
    fact("The kiln is level", replaces=f"memory/{marker}.md:1", visibility="public")
    owner.log(f"Decided: kiln {marker}", title=marker, date="2026-03-08")
    owner.log(f"Decided: once open {marker}", date="2026-03-09", visibility="public")
    owner.consolidate(dry_run=False)
    notes.write("memory/2026-03-09.md", notes.read("memory/2026-03-09.md").replace("[public]", "[private]"))
    owner.sync_shared(dry_run=False)


def questions(words):
    for query in ("kiln", "who is Maya", "what happened in March", *words, *(f"kiln {word}" for word in words)):
        yield "recall", {"query": query, "scope": "all", "max_tokens": 4000}
        yield "recall_quick", {"query": query}
        yield "recall_deep", {"query": query, "keywords": words[0]}
        yield "memory_search", {"query": query, "limit": 50}
    for options in ({"collection": "private"}, {"as_of": "2026-03-06"}, {"as_of": "2027-06-01"}, {"project": words[0]}):
        yield "memory_search", {"query": "kiln", "limit": 50, **options}
    yield "memory_overview", {}
    yield "memory_overview", {"project": words[0]}
    ids = (f"FACT-2026-{day}-0{number}" for day in ("01-01", "03-11") for number in range(1, 10))
    yield from (("memory_get", {"id": name}) for name in ("fuel", "place", *words, *ids))
    yield "memory_get", {"path": LOG, "from_line": 9999}
    yield "memory_forget", {"target": "FACT-2026-03-11-01"}
    yield "store_decision", {"statement": "x", "type": "fact", "replaces": "FACT-2026-03-11-99"}


async def everything_told(words, access="shared"):
    """By each question: the reply or the error, with any progress notices."""
    told = {}
    paths = [*PRIVATE_FILES, LOG, "MEMORY.md", "@extra/a.md", "memory/shared/synced-public.md"]
    paths = [
        path.replace("%", word) for path in paths + [f"memory/2026-03-0{day}.md" for day in "789"] for word in words
    ]
    calls = [*questions(words), *(("memory_get", {"path": path, "lines": 999}) for path in dict.fromkeys(paths))]

    async def note_progress(*notice):
        told.setdefault("progress", []).append(notice)

    async with Client(QuothServer(Host(access=access))) as client:
        for tool, arguments in calls:
            result = await client.call_tool(tool, arguments, progress_callback=note_progress)
            told[f"{tool} {arguments}"] = result.content[0].text
        for uri in ("memory://index", "memory://entries", *(f"memory://files/{path}" for path in dict.fromkeys(paths))):
            try:
                told[uri] = (await client.read_resource(uri)).contents[0].text
            except MCPError as error:
                told[uri] = str(error)
        for typed in ("", "memory/", *words):
            told[f"complete {typed}"] = (await client.complete(TEMPLATE, {"name": "path", "value": typed})).model_dump()
        for listing in (client.list_tools, client.list_resources, client.list_resource_templates, client.list_prompts):
            told[listing.__name__] = (await listing()).model_dump(mode="json")
    return told


@pytest.fixture(autouse=True)
def surroundings(notes, clock, tmp_path, monkeypatch):
    (tmp_path / "extra").mkdir()
    monkeypatch.setenv("QUOTH_EXTRA_DIRS", str(tmp_path / "extra"))


@pytest.mark.parametrize("seed", range(2))
async def test_no_marker_reaches_a_shared_caller(notes, llm, seed, tmp_path):
    plant(notes, seed, "zebrafish")
    assert "zebrafish" in Service(llm="off").recall("zebrafish").text
    if seed % 2:
        Service(access="shared").index()
    told = json.dumps(list((await everything_told(["secret"])).values()))
    assert all(text in told for text in ("has shelf 3", "is warm", "burns gas", "gloves help", "is shared"))
    assert "zebrafish" not in told.lower()
    assert "in the shed" not in told
    assert tmp_path.name not in told
    assert llm.calls == []
    assert "zebrafish" not in notes.read("memory/shared/synced-public.md")


async def test_a_right_guess_at_a_private_word_reads_like_a_wrong_one(notes, clock, tmp_path):
    told = []
    for marker in ("zebrafish", "marmoset"):
        for folder in (notes.root, tmp_path / "cache"):
            shutil.rmtree(folder, ignore_errors=True)
        clock.set("2026-03-11T12:00")
        plant(notes, 5, marker)
        told.append(await everything_told(["zebrafish"]))
    assert told[0] == told[1]


async def test_adding_private_notes_changes_nothing(notes, owner, tmp_path):
    notes.write(LOG, "# 2026-03-05\n\n## Kiln [public]\n- Maya booked the kiln\n")
    owner.store("The kiln burns gas", type="fact", key="fuel", visibility="public")
    before = await everything_told(["zebrafish"])

    notes.append(LOG, "\n## Zebrafish\n- Maya has a zebrafish kiln\n")
    for path in ("SOUL.md", "memory/zebrafish.md", "memory/2026-03-08.md", "README.md", "../extra/a.md"):
        notes.write(path, "# Zebrafish\nMaya has a zebrafish kiln\n" * 50)
    owner.store("The kiln holds a zebrafish", type="fact", key="zebrafish")
    owner.log("The kiln holds a zebrafish")
    owner.recall("kiln zebrafish")
    shutil.rmtree(tmp_path / "cache")  # the caller's own first round of questions counts in ranking
    assert await everything_told(["zebrafish"]) == before


@pytest.mark.parametrize("seed", range(10, 25))
def test_no_order_of_sections_lets_a_marker_out(notes, shared, seed):
    chance = random.Random(seed)
    sections = chance.choices([*PRIVATE_SECTIONS, *["## Open [public]\n- kiln"] * 5], k=40)
    notes.write(LOG, "\n".join(sections).replace("%", "zebrafish"))
    text = shared.file_text(LOG)
    assert "kiln" in text and "zebrafish" not in text


def test_as_of_brings_back_nothing_that_was_withdrawn(notes, owner, shared, clock):
    notes.write(LOG, "## Kiln zebrafish [public]\n- kiln zebrafish one\n- kiln zebrafish two\n- The kiln is booked\n")
    forgotten = owner.store("kiln zebrafish three", type="fact", visibility="public")
    owner.store("kiln zebrafish four", type="fact", key="place", visibility="public")
    owner.store("The kiln burns coal", type="fact", key="fuel", visibility="public")
    clock.set("2026-03-20")
    owner.forget(forgotten.id)
    owner.forget(f"{LOG}:1-2")
    owner.store("Two is private", type="fact", replaces=f"{LOG}:3")
    owner.store("Four is private", type="fact", key="place")
    owner.store("The kiln burns gas", type="fact", key="fuel", visibility="public")
    for query in ("kiln", "what happened in March"):
        assert "zebrafish" in owner.recall(query, as_of="2026-03-15").text
        assert "zebrafish" not in shared.recall(query, as_of="2026-03-15").text
    then = shared.search("kiln", limit=50, as_of="2026-03-15")
    assert "is booked" in then.text and statuses(then) == [("current", "The kiln burns coal")]


def test_no_spelling_of_a_path_confirms_the_folder(notes, shared):
    notes.write(LOG, "## Kiln [public]\n- booked\n")

    def refusal(folder, separator):
        with pytest.raises(InputError) as error:
            shared.get(f"{folder}/{LOG}".replace("/", separator))
        return str(error.value)

    for separator in "/\\":
        assert refusal(notes.root, separator) == refusal(notes.root.parent / "guess", separator)


@posix_only
def test_a_link_in_the_shared_folder_shares_nothing(notes, shared):
    notes.write("memory/diary/a.md", "zebrafish\n")
    notes.write("memory/shared/tips.md", "Gloves help\n")
    (notes.root / "memory/shared/a.md").symlink_to("../diary/a.md")
    (notes.root / "memory/shared/all").symlink_to("..")
    assert shared.files() == ["memory/shared/tips.md"]
    assert shared.recall("zebrafish").outcome == "none"
    for path in ("memory/shared/a.md", "memory/shared/all/diary/a.md"):
        with pytest.raises(InputError, match="not a readable text file"):
            shared.get(path)


@posix_only
def test_a_failure_names_no_file(notes, shared):
    notes.write("memory/zebrafish\n.md", "x")
    text = shared.recall("kiln").text + shared.overview().text + shared.memory_index()
    assert text.startswith("Partial:") and "zebrafish" not in text


async def test_a_fault_names_no_folder(notes):
    notes.write("memory", "a file stands in the folder's place")
    async with Client(QuothServer(Host(access="shared"))) as client:
        failed = await client.call_tool("write_daily_log", {"text": "Hello"})
        shutil.rmtree(notes.root)
        lost = await client.call_tool("recall", {"query": "kiln"})
    for result in (failed, lost):
        assert result.is_error and "Its owner can run" in result.content[0].text
        assert notes.root.parent.name not in result.content[0].text


def test_a_section_made_private_is_gone_at_once(notes, shared):
    notes.write(LOG, "## Kiln [public] \n- zebrafish\n")
    shared.index()
    assert shared.recall("zebrafish").outcome == "found"
    notes.write(LOG, "## Kiln [private]\n- zebrafish\n")
    assert (shared.recall("zebrafish").outcome, shared.files()) == ("none", [])
