"""A scripted model on loopback, for the real Claude Code, Codex and Gemini CLIs.

    model.on("deploy", run("touch made.txt"), lambda request: f"saw {request.results[-1]}")

When the user's latest prompt holds the trigger, the model takes one step for each request: the first step, then the
next after each tool result. A step is one of the values below, a string to say, or a function from the `Request` to
either. The rule added last wins. Without a rule, or past its last step, the model says "ok".
"""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import model_wire
from tests.support.wait import until

SUMMARY = "Summary of the conversation so far."
TITLE = "A scripted conversation"


@dataclass
class Step:
    chunks: tuple = ()
    tool: tuple = ()  # A neutral name and its arguments.
    status: int = 200
    error: str = ""
    tokens: int = 10
    pause: float = 0
    hold_at: int | None = None
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()

    def stream(self):
        for index, chunk in enumerate(self.chunks):
            if index == self.hold_at:
                self.reached.set()
                self.released.wait()
            time.sleep(self.pause)
            yield chunk


def say(*chunks, pause=0):
    """Stream these pieces of text, `pause` seconds apart."""
    return Step(chunks, pause=pause)


def hold(before="Working. ", after="Done."):
    """Stream `before`, then wait for the step's `release()`. Its `reached` event is set while it waits."""
    return Step((before, after), hold_at=1)


def run(command, *, escalate=True, saying=""):
    """A shell command. Codex asks when `escalate`, else uses its sandbox. The others ask unless it only reads."""
    return Step((saying,) if saying else (), tool=("run", command, escalate))


def write_file(path, text):
    """Create a file. Codex asks only if it is outside the folder, or under `sandbox_mode = "read-only"`."""
    return Step(tool=("write", str(path), text))


def question(text, *options, multiple=False, header="Choice"):
    """For `ask`. Give two or more options; a free-text answer is always possible. Codex has no `multiple`."""
    listed = [{"label": label, "description": f"Use {label}"} for label in options]
    return {"question": text, "header": header, "options": listed, "multiSelect": multiple}


def ask(*questions):
    """Claude Code and Codex only: Gemini offers no such tool over ACP."""
    return Step(tool=("ask", questions))


def call_mcp(server, tool, /, **arguments):
    return Step(tool=("mcp", server, tool, arguments))


def call_tool(name, /, **arguments):
    """A tool by the agent's own name for it."""
    return Step(tool=("native", name, arguments))


def fail(status=400, message="scripted failure"):
    """An HTTP error. 429 is a spent quota, which the agents do not retry."""
    return Step(status=status, error=message)


def fill_context(text="ok"):
    """Answer, and report a full context, so that the agent compacts before its next request."""
    return Step((text,), tokens=990_000)


@dataclass
class Request:
    agent: str  # claude, codex or gemini
    body: dict
    prompt: str  # The user's latest message.
    results: list  # The tool results since then, as text.
    purpose: str  # turn, compaction or side (a title, say)

    @property
    def text(self):
        """Every string that the model was given."""
        return "\n".join(model_wire.strings(self.body))


class Model:
    def __init__(self):
        self.all_requests = []
        self.strays = []  # Other hosts that an agent asked for, with this server as its proxy. All are refused.
        self._rules = []
        self._held = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def on(self, trigger, *steps):
        """The empty trigger matches any prompt."""
        self._rules.append((trigger, steps))

    @property
    def requests(self):
        """The requests of the conversation itself, without titles and summaries."""
        return [request for request in self.all_requests if request.purpose == "turn"]

    @property
    def prompts(self):
        """The user's message, once for each turn."""
        return [request.prompt for request in self.requests if not request.results]

    def wait_for(self, trigger):
        """The latest request whose prompt holds `trigger`. It blocks: async tests use `eventually` on `prompts`."""
        return until(lambda: [each for each in self.requests if trigger in each.prompt], what=repr(trigger))[-1]

    def close(self):
        for step in self._held:
            step.release()
        self._server.shutdown()
        self._server.server_close()

    def step_for(self, request):
        self.all_requests.append(request)
        if request.purpose != "turn":
            return say(SUMMARY if request.purpose == "compaction" else json.dumps({"title": TITLE}))
        steps = next((steps for trigger, steps in reversed(self._rules) if trigger in request.prompt), ())
        step = steps[len(request.results)] if len(request.results) < len(steps) else "ok"
        step = step(request) if callable(step) else step
        step = say(step) if isinstance(step, str) else step
        if step.hold_at is not None:
            self._held.append(step)
        return step


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # An interrupted agent hangs up.
            super().handle()

    def do_CONNECT(self):
        self.server.model.strays.append(self.path)
        self.send_error(403)

    def do_GET(self):
        self.send_error(404)

    do_HEAD = do_GET

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        wire = model_wire.for_path(self.path)
        if wire is None:
            return self.send_error(404)
        body = json.loads(data)
        step = self.server.model.step_for(Request(wire.agent, body, *model_wire.read(wire, body)))
        self.send_response(step.status)
        self.send_header("Content-Type", "application/json" if step.error else "text/event-stream")
        self.send_header("x-should-retry", "false")
        self.end_headers()
        if step.error:
            return self.wfile.write(json.dumps(wire.error(step)).encode())
        for event in wire.events(step, body):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None
