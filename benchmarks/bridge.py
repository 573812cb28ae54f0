"""The daemon under load and at rest, and how soon an agent's words and prompts reach a card."""

import contextlib
import os
import statistics
import time

import psutil

from benchmarks.measure import Row, percentile
from tests.support import load
from tests.support.agents import Agents
from tests.support.bridge import Daemon, Phone, set_settings
from tests.support.lark.server import Lark
from tests.support.model import Model, hold
from tests.support.model import run as command
from tests.support.shell import handoff, init_repo
from tests.support.terminal import end_tmux
from tests.support.wait import until

IDLE_SECONDS = 30


@contextlib.contextmanager
def real_agents(repo):
    """Yields the scripted model."""
    model = Model()
    agents = Agents(os.environ["HOME"], model)
    agents.trust(repo)
    os.environ.update(agents.env)
    try:
        yield model
    finally:
        end_tmux()
        agents.close()
        model.close()


def memory(daemon):
    return psutil.Process(daemon.process.pid).memory_info().rss / 2**20


def idle_cpu(daemon):
    """Percent of one core, with that of the commands that the daemon runs."""
    process = psutil.Process(daemon.process.pid)
    before = sum(process.cpu_times()[:4])
    time.sleep(IDLE_SECONDS)
    return (sum(process.cpu_times()[:4]) - before) / IDLE_SECONDS * 100


def shown_at(message, words):
    return next(at for at, content in message.versions if words in str(content))


def under_load(lark, daemon, folder):
    users, heard = load.use_echo_agent(folder, scopes=50)
    daemon.start()
    yield Row("Idle daemon, memory", memory(daemon), "MB", goal=85)
    calls = len(lark.api_calls())
    yield Row("Idle daemon, CPU", idle_cpu(daemon), "%", goal=0.5)
    yield Row("Idle daemon, API calls", len(lark.api_calls()) - calls, "calls", goal=0)

    deliveries = load.storm(lark, daemon, users, 1000, kills=5)
    counts = load.faults_of(lark, deliveries, heard)
    name = "1,000 messages, 50 scopes, 5 kills, 5 dropped sockets"
    yield Row(f"{name}: lost", counts["lost"], "messages", goal=0)
    yield Row("…run or answered twice", counts["ran_twice"] + counts["answered_twice"], "messages", goal=0)
    yield Row("…shown as interrupted, with Retry", counts["interrupted"], "messages")
    yield Row("…acknowledgement, p99", percentile([each.latency for each in deliveries], 0.99) * 1000, goal=100)

    load.storm(lark, daemon, users, 200, kills=0, first=1000)
    before = memory(daemon)
    load.storm(lark, daemon, users, 1000, kills=0, first=2000)
    yield Row("Memory after 1,000 more messages", memory(daemon), "MB", before, "before them")
    daemon.kill()
    with contextlib.suppress(AssertionError):
        until(lambda: not load.agents_alive(heard), 5)
    yield Row("Agents left after a last kill", len(load.agents_alive(heard)), "processes", goal=0)


def first_words(phone, model, number):
    """From the model's first words, so the agent's own share is included."""
    model.on("speak", step := hold("", f"Words {number}. "))
    step.chunks += ("Over.",)
    step.pause = 0.5
    card = phone.ask("speak")
    until(step.reached.is_set)
    started = time.monotonic() + step.pause
    step.release()
    phone.wait_on(card, "Done")
    return (shown_at(card, f"Words {number}") - started) * 1000


def approval_and_end(phone, model, number):
    """From the model's tool call to the card, and from its last word to the answer."""
    called = []
    ending = hold("Almost. ", f"Over {number}.")
    model.on("work", lambda _: called.append(time.monotonic()) or command(f"touch file{number}"), ending)
    phone.say("work")
    card = phone.see("asks for approval", f"touch file{number}")
    phone.press(card, "Approve")
    until(ending.reached.is_set)
    released = time.monotonic()
    ending.release()
    answer = phone.see(f"Over {number}.", "Done")
    return (card.versions[0][0] - called[0]) * 1000, (shown_at(answer, "Done") - released) * 1000


def run(scratch):
    repo = init_repo(scratch / "project")
    with Lark() as lark:
        phone, daemon = Phone(lark.configure()), Daemon()
        try:
            yield from under_load(lark, daemon, repo)
            set_settings("agents", default="claude")
            with real_agents(repo) as model:
                daemon.start()
                waits = [first_words(phone, model, number) for number in range(7)]
                yield Row("Agent's first words to the card, Claude Code", statistics.median(waits), goal=200)
                for index, agent in enumerate(("claude", "codex")):
                    handoff(repo, "session", "start", "--agent", agent, "--name", agent, "--no-attach")
                    phone.reply_to(phone.say(f"/use {agent}"), "now go to")
                    turns = [approval_and_end(phone, model, f"{index}{number}") for number in range(7)]
                    approval, end = map(statistics.median, zip(*turns, strict=True))
                    yield Row(f"Terminal, {agent}: approval to card", approval, goal=300)
                    yield Row(f"Terminal, {agent}: end of turn to notification", end, goal=1000)
                for number in range(8):
                    agent = ("claude", "codex")[number % 2]
                    handoff(repo, "session", "start", "--agent", agent, "--name", f"idle{number}", "--no-attach")
                idle_cpu(daemon)
                yield Row("Ten idle terminal sessions, CPU in the daemon", idle_cpu(daemon), "%", goal=1)
        finally:
            daemon.stop()
