"""The prompts for clients that have no hooks."""

import re

import pytest
from mcp import Client

from quoth.interfaces.host import Host
from quoth.interfaces.server import QuothServer

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("notes")]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_prompt_names_only_tools_and_arguments_that_exist(mode):
    async with Client(QuothServer(Host(), read_only=False), mode=mode) as client:
        tools = (await client.list_tools()).tools
        known = {name for tool in tools for name in (tool.name, *tool.input_schema["properties"])}
        prompts = (await client.list_prompts()).prompts
        assert [prompt.name for prompt in prompts] == ["flush", "consolidate"]
        for prompt in prompts:
            (message,) = (await client.get_prompt(prompt.name)).messages
            named = set(re.findall(r"`(\w+)`", message.content.text))
            assert prompt.description and message.role == "user"
            assert "store_decision" in named and named <= known


@pytest.mark.parametrize(("access", "read_only"), [("owner", True), ("shared", False)])
async def test_a_caller_who_cannot_store_gets_no_prompts(access, read_only, monkeypatch):
    monkeypatch.setenv("QUOTH_ACCESS", access)
    async with Client(QuothServer(Host(), read_only=read_only)) as client:
        assert (await client.list_prompts()).prompts == []
