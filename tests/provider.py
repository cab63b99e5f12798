"""A loopback LLM provider that speaks all four wire formats, and plays each stage as a test tells it to."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from quoth.texts import prompt

STAGES = ("manager", "worker", "synthesis", "judge", "digest", "consolidation")
KEY = "made-up-" + "Zq7" * 6
MODELS = {"chat": "openai/big", "responses": "perplexity/big", "anthropic": "anthropic/big", "ollama": "ollama/big"}


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body.get("system") or self.body.get("instructions") or self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body.get("input") or self.body["messages"][-1]["content"]

    @property
    def stage(self):
        return next(stage for stage in STAGES if self.system == prompt(stage))

    def quotes(self):
        """(path, number, text) of each numbered line that was sent."""
        path = ""
        for line in self.user.split("\n"):
            if line.startswith("## "):
                path = line[3:].split(" · ")[0]
            elif quoted := re.match(r"(\d+): (.*)", line):
                yield path, int(quoted[1]), quoted[2]


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class CutOff:
    text: str


HANG = object()


class Provider:
    """A stage's behaviour is a reply, a function of the call, or a list of those to use in turn."""

    def __init__(self):
        self.calls = []
        self.stages = {}
        self.look_for("")
        self.hanging = threading.Event()
        self.hung_up = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"provider": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def look_for(self, word, answer="Here it is."):
        """Play a capable model, for which the lines with this word answer the question."""

        def found(call):
            return [(path, number) for path, number, text in call.quotes() if word and word in text]

        self.stages = {
            "manager": lambda call: {"files": [path for path, _ in found(call)], "searches": []},
            "worker": lambda call: {"lines": [number for _, number in found(call)], "more": False},
            "synthesis": lambda call: {
                "claims": [{"text": answer, "citations": [f"{path}:{number}"]} for path, number in found(call)[:1]]
            },
            "judge": {"replaces": []},
            "digest": {"points": [], "topics": [], "entries": []},
            "consolidation": {"lines": []},
        }

    def of(self, stage):
        return [call for call in self.calls if call.stage == stage]

    def sent(self):
        return json.dumps([call.body for call in self.calls], ensure_ascii=False)

    def reply_to(self, call):
        self.calls.append(call)
        behaviour = self.stages[call.stage]
        if isinstance(behaviour, list):
            behaviour = behaviour.pop(0) if len(behaviour) > 1 else behaviour[0]
        return behaviour(call) if callable(behaviour) else behaviour


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.provider.reply_to(Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if reply is HANG:
            self.provider.hanging.set()
            self.connection.settimeout(30)
            if self.rfile.read(1) == b"":
                self.provider.hung_up.set()
            return
        raw = reply if isinstance(reply, Raw) else Raw(200, _envelope(self.path, reply))
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"content-length": len(data), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _envelope(path, reply):
    is_cut = isinstance(reply, CutOff)
    text = reply.text if is_cut else reply if isinstance(reply, str) else json.dumps(reply)
    if path.endswith("/v1/messages"):
        content = [{"type": "thinking", "thinking": "Let me see."}, {"type": "text", "text": text}]
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {"content": content, "stop_reason": "max_tokens" if is_cut else "end_turn", "usage": usage}
    if path.endswith("/responses"):
        output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": text}]}]
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {"output": output, "status": "incomplete" if is_cut else "completed", "error": None, "usage": usage}
    if path == "/api/chat":
        counts = {"prompt_eval_count": 100, "eval_count": 10}
        return {"message": {"content": text}, "done_reason": "length" if is_cut else "stop", **counts}
    assert path.endswith("/chat/completions")
    choice = {"message": {"content": text}, "finish_reason": "length" if is_cut else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
