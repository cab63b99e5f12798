"""What the real Codex CLI needs to run offline: a model on loopback, and a way to talk to its app server."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CONFIG = """\
model = "loopback"
model_provider = "loopback"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
api_key_model_discovery = false
model_catalog_lookup = false
enable_request_compression = false
unbounded_connection_retries = false

[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class Model(ThreadingHTTPServer):
    """Streams the Responses API. It is also the clients' proxy, and lets nothing through."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns = []  # output items, one for each request
        self.requests = []
        self.refused = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


def says(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def calls(tool, **arguments):
    call = {"type": "function_call", "call_id": f"call_{tool}", "arguments": json.dumps(arguments)}
    return call | {"namespace": "mcp__quoth", "name": tool}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path != "/v1/responses":
            return self.do_CONNECT()
        self.server.requests.append(json.loads(body))
        response = {"id": f"resp_{len(self.server.requests)}"}
        item = self.server.turns.pop(0) | {"id": f"item_{len(self.server.requests)}"}
        usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode())
        return None

    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    do_GET = do_CONNECT

    def log_message(self, *_):
        pass


@contextmanager
def app_server(codex, cwd):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([codex, "app-server"], cwd=cwd, encoding="utf-8", **pipes) as process:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=process.stdin, flush=True)
            reply = next(reply for reply in map(json.loads, process.stdout) if reply.get("id") == method)
            assert "result" in reply, reply
            return reply["result"]

        ask("initialize", clientInfo={"name": "quoth-tests", "version": "0"})
        yield ask
        process.communicate(timeout=60)
