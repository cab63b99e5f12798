"""Speaking to the HTTP server as a plain client does."""

import json

from quoth.interfaces import keys

JSON_RPC = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def bearer(workspace, access="owner"):
    return {"Authorization": f"Bearer {keys.create(workspace, access, '1h')[1]}"}


def post(client, headers, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post("/mcp", json=message, headers=JSON_RPC | headers)


def rpc(client, headers, method, **params):
    """The reply's result, or its error."""
    text = post(client, headers, method, **params).raise_for_status().text
    reply = json.loads(text if text.startswith("{") else text.rpartition("data: ")[2])
    return reply.get("result") or reply["error"]


def use(client, headers, tool, **arguments):
    return rpc(client, headers, "tools/call", name=tool, arguments=arguments)["content"][0]["text"]


def tools(client, headers):
    return {tool["name"] for tool in rpc(client, headers, "tools/list")["tools"]}
