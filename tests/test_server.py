"""Every tool and resource, through a real MCP client."""

import json
import os
import re
import sys
from contextlib import asynccontextmanager
from functools import partial

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from support import REPOSITORY, read_entries, snapshot

from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("notes")]
on_both_revisions = pytest.mark.parametrize("mode", ["auto", "legacy"])

ARGUMENTS = {
    "recall": "query scope keywords project as_of max_tokens max_files",
    "recall_quick": "query",
    "recall_deep": "query keywords project as_of max_tokens",
    "store_decision": "statement type area reason key replaces project since visibility",
    "write_daily_log": "text title project date visibility",
    "memory_search": "query limit scope collection project as_of",
    "memory_get": "path from_line lines id",
    "memory_forget": "target reason",
    "memory_overview": "project",
}
WRITERS = {"store_decision", "write_daily_log", "memory_forget"}


def connect(mode="auto", read_only=False, **options):
    return Client(QuothServer(Host(), read_only=read_only), mode=mode, **options)


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert bool(result.is_error) == fails, content.text
    assert result.structured_content is None
    return content.text


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


async def use_every_tool_and_resource(client, notes):
    notes.write("src/app.py", "TIMEOUT = 45  # upstream is slow\n")
    notes.write("memory/旅行 100%.md", "---\ndescription: Packing list\n---\n- Socks\n")
    stored = await call(client, "store_decision", statement="Billing runs on Postgres", reason="NOTIFY", key="db")
    entry_id = re.match(r"Stored (DEC-[\d-]+) at MEMORY\.md:3", stored)[1]
    logged = await call(client, "write_daily_log", text="Asked Maya to price 会议 🎉", title="Hosting")
    log = re.match(r"Logged at (\S+):3", logged)[1]

    assert "4: Asked Maya to price 会议 🎉" in await call(client, "recall", query="Maya")
    assert f"{entry_id} · current" in await call(client, "recall_quick", query="billing")
    assert "## src/app.py\n1: TIMEOUT = 45" in await call(client, "recall_deep", query="timeout")
    assert "score" in await call(client, "memory_search", query="Maya", limit=1)
    assert "4: Asked Maya" in await call(client, "memory_get", path=log, from_line=4)
    assert "runs on Postgres" in await call(client, "memory_get", id="db")
    overview = await call(client, "memory_overview")
    assert all(part in overview for part in (str(notes.root), "Postgres", "Hosting"))

    listed = {resource.name: str(resource.uri) for resource in (await client.list_resources()).resources}
    assert set(listed) == {"Memory Index", "Entries", "MEMORY.md", log, "memory/旅行 100%.md"}
    for path in ("MEMORY.md", log, "memory/旅行 100%.md"):
        assert await read(client, listed[path]) == notes.read(path)
    index = await read(client, "memory://index")
    assert all(part in index for part in ("Packing list", "## People\n- Maya", "## Timeline", log))
    assert "Postgres" in await read(client, "memory://entries")

    assert (await call(client, "memory_forget", target=entry_id)).startswith(f"Forgot {entry_id}")
    assert "Postgres" not in await read(client, "memory://entries")
    assert (await call(client, "recall", query="billing")).startswith("No memory found")


@on_both_revisions
async def test_every_tool_and_resource_works(notes, mode):
    async with connect(mode) as client:
        assert (client.protocol_version >= "2026") == (mode == "auto")
        await use_every_tool_and_resource(client, notes)


@on_both_revisions
async def test_every_tool_and_resource_works_over_stdio(notes, tmp_path, mode):
    command = ["-m", "quoth", "serve"] if mode == "auto" else [str(REPOSITORY / "server.py")]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ), cwd=tmp_path)
    with (tmp_path / "stderr").open("w") as errors:
        async with Client(stdio_client(server, errors), mode=mode) as client:
            assert client.server_capabilities.resources.list_changed
            await use_every_tool_and_resource(client, notes)
    assert (tmp_path / "stderr").read_text() == ""


@on_both_revisions
async def test_schemas_are_flat_small_and_honest(mode):
    async with connect(mode) as client:
        tools = (await client.list_tools()).tools
        assert "recall" in client.instructions
        assert len(client.instructions.encode()) < 2000
    assert {tool.name: " ".join(tool.input_schema["properties"]) for tool in tools} == ARGUMENTS
    for tool in tools:
        assert 0 < len(tool.description) < 2000
        assert tool.output_schema is None
        assert tool.annotations.read_only_hint == (tool.name not in WRITERS)
        assert tool.annotations.open_world_hint is False
        assert tool.name not in WRITERS or tool.annotations.destructive_hint is False
        for schema in tool.input_schema["properties"].values():
            assert schema["type"] in ("string", "integer")
            assert set(schema) <= {"type", "default", "enum", "description"}
            assert None not in schema.values()
    wire = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps(wire, separators=(",", ":"))) < 2200 * 4  # a cl100k token is over four characters of it


@on_both_revisions
async def test_a_wrong_call_is_refused_by_name_and_writes_nothing(notes, mode):
    async with connect(mode) as client:
        for tool in ARGUMENTS:
            assert "no argument colour" in await call(client, tool, fails=True, colour="red")
        assert "There are: recall" in await call(client, "remember", fails=True)
        assert "`query` is required" in await call(client, "recall", fails=True)
        assert "`query` must be a string" in await call(client, "recall", fails=True, query=["a"])
        assert "identity, memory, project, all" in await call(client, "recall", fails=True, query="a", scope="x")
        assert "`limit` must be a whole" in await call(client, "memory_search", fails=True, query="a", limit="many")
        assert "`reason` is required" in await call(client, "store_decision", fails=True, statement="Use tabs")
        assert "either `path` or `id`" in await call(client, "memory_get", fails=True)
    assert snapshot(notes.root) == {}


async def test_nulls_and_quoted_numbers_are_taken_as_meant(notes):
    notes.write("memory/a.md", "Listens on 8080")
    async with connect() as client:
        assert "8080" in await call(client, "recall", query=8080, scope=None, max_tokens="200")


@on_both_revisions
async def test_twenty_calls_in_flight_all_land(notes, mode):
    async with connect(mode) as client, anyio.create_task_group() as tasks:
        for number in range(20):
            tasks.start_soon(client.call_tool, "store_decision", {"statement": f"Fact {number}", "type": "fact"})
            tasks.start_soon(partial(call, client, "recall", query="fact"))
    entries = read_entries(notes)
    assert {entry.statement for entry in entries} == {f"Fact {number}" for number in range(20)}
    assert len({entry.id for entry in entries}) == 20


@on_both_revisions
async def test_resources_come_in_pages_that_a_deletion_does_not_shift(notes, mode):
    files = [notes.write(f"memory/n{number:03}.md", "x") for number in range(450)]
    async with connect(mode) as client:
        pages = [await client.list_resources()]
        files[0].unlink()
        while pages[-1].next_cursor:
            pages.append(await client.list_resources(cursor=pages[-1].next_cursor))
        with pytest.raises(MCPError, match="cursor"):
            await client.list_resources(cursor="not a cursor")
    assert len(pages) > 1
    assert [item.name for page in pages for item in page.resources][2:] == [f"memory/{file.name}" for file in files]


@on_both_revisions
async def test_paths_are_completed(notes, mode):
    for path in ("memory/trips/rome.md", "memory/tools.md", "TOOLS.md", "tools.py"):
        notes.write(path, "x")
    async with connect(mode) as client:
        [template] = (await client.list_resource_templates()).resource_templates
        assert template.uri_template == "memory://files/{+path}"
        reference = types.ResourceTemplateReference(type="ref/resource", uri=template.uri_template)
        result = await client.complete(reference, {"name": "path", "value": "too"})
    assert result.completion.values == ["TOOLS.md", "memory/tools.md"]


@on_both_revisions
async def test_only_memory_files_are_resources(notes, mode):
    for path in (".env", "app.py", "../outside.md"):
        notes.write(path, "x")
    async with connect(mode) as client:
        for path in (".env", "app.py", "../outside.md", "%2e%2e/outside.md", "memory/none.md", "", "%00"):
            with pytest.raises(MCPError, match=r"hidden|outside|not a readable"):
                await client.read_resource(f"memory://files/{path}")
        with pytest.raises(MCPError, match="No such resource"):
            await client.read_resource("memory://other")


@asynccontextmanager
async def listening(mode):
    """A client, and a way to wait for its next notice that the list has changed."""
    if mode == "auto":
        async with connect(mode) as client, client.listen(resources_list_changed=True) as events:
            yield client, partial(anext, aiter(events))
        return
    notices = anyio.Semaphore(0)

    async def hear(message):
        if isinstance(message, types.ResourceListChangedNotification):
            notices.release()

    async with connect(mode, message_handler=hear) as client:
        yield client, notices.acquire


@on_both_revisions
async def test_a_new_file_is_announced_whoever_wrote_it(notes, monkeypatch, mode):
    monkeypatch.setattr("quoth.interfaces.server.WATCH_SECONDS", 0.02)
    async with listening(mode) as (client, notice):
        with anyio.fail_after(60):
            await call(client, "write_daily_log", text="First of the day")
            await notice()
            before = (await client.list_resources()).resources
            notes.write("memory/typed.md", "By hand")
            await notice()
        assert len((await client.list_resources()).resources) == len(before) + 1


async def test_long_work_reports_growing_progress(notes):
    notes.write("memory/a.md", "Kiln")
    notes.write("app.py", "kiln = 1")
    heard = []

    async def hear(progress, total, message):
        heard.append(progress)

    async with connect("legacy") as client:
        await client.call_tool("recall_deep", {"query": "kiln"}, progress_callback=hear)
    assert heard
    assert heard == sorted(set(heard))


async def test_a_read_only_server_has_no_write_tools():
    async with connect(read_only=True) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == set(ARGUMENTS) - WRITERS
        assert "There is no tool" in await call(client, "write_daily_log", fails=True, text="x")


async def test_a_server_with_a_missing_workspace_starts_says_so_and_recovers(tmp_path, monkeypatch):
    monkeypatch.setenv("QUOTH_WORKSPACE", str(tmp_path / "mistyped"))
    async with connect() as client:
        assert len((await client.list_tools()).tools) == len(ARGUMENTS)
        assert re.search(r"mistyped.*quoth init", await call(client, "write_daily_log", fails=True, text="x"))
        with pytest.raises(MCPError, match="quoth init"):
            await client.read_resource("memory://index")
        assert not (tmp_path / "mistyped").exists()
        (tmp_path / "mistyped").mkdir()
        assert (await call(client, "write_daily_log", text="x")).startswith("Logged")
