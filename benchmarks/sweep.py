"""Every command, hook, MCP tool and chat command, on new notes and on notes ten times a long project's."""

import asyncio
import itertools
import json
import os
import shlex
import statistics
import time

from benchmarks.bridge import memory, real_agents
from benchmarks.measure import EMPTY_TYPER, PYTHON_JSON, Command, Row, medians, peak_mb, run_once
from benchmarks.notes import add_history, hook
from benchmarks.transfer import save_conversations
from handoff.chat import pairing
from handoff.chat.commands.table import COMMANDS
from handoff.daemon import instance
from handoff.transfer import listing
from tests.support import load, mcp_client, notes
from tests.support.bridge import Daemon, Phone, set_settings
from tests.support.lark import APP_ID, APP_SECRET, OWNER
from tests.support.lark.server import Lark
from tests.support.notifying import kill_senders
from tests.support.shell import HANDOFF, commit, git, handoff, init_repo, write
from tests.support.terminal import end_tmux, use_stand_in
from tests.support.wait import until

RUNS = 3
# In an order in which each can run. A round goes through all of them, with its own number for {n}.
CLI = """\
--version|bootstrap|maintain --check|maintain --compact-if-needed --dry-run|resume|status|search 奖励|report
update --status s{n}|log l{n}|decide d{n} --reason r|verify -- true|task add t{n}x|task done t{n}x|risk add r{n}x
risk resolve r{n}x|capture|hooks uninstall|hooks install|hooks status|sync push|sync pull|sync restore|skill install
lark webhook --name other --url {webhook}|lark reset-owner|lark init {app}|notify --dry-run|notify|doctor
daemon start|lark bind-code|daemon status|daemon logs|daemon restart
session start --agent trae --no-attach|session list|session prompts|session stop
transfer prepare ../task.json|transfer preview {task}|transfer send {task} inbox|transfer inbox
transfer reply {id} needs-info why|transfer supplement {id} because|transfer check {id}|transfer status
transfer close {id}|transfer to echo --goal g{n} --acknowledge-only|transfer open {conversation}|transfer conversations
daemon stop"""
MCP = (
    *("resume", "record kind=log text=m{n}", "status", "connect target=echo", "list_conversations"),
    *("inspect_conversation conversation={conversation}", "prepare goal=m{n}", "route task={task} target=echo"),
    *("preview id={task}", "send task={task} target=inbox", "inbox", "reply id={id} decision=needs-info message=why"),
    *("supplement id={id} text=because", "close id={id}", "transfer target=echo goal=e{n}", "check id={id}"),
    "open id={conversation}",
)
CHAT_ARGUMENTS = {
    "cd": ".",
    "use": "default",
    "shell": "true",
    "key": "esc",
    "new worktree": "w{n}",
    "handoff": "inbox",
}


def project(folder, large):
    root = init_repo(folder / "project")
    notes.lab(root, scale=10) if large else handoff(root, "bootstrap")
    handoff(root, "bootstrap", "--gitignore", "--install-hooks")
    handoff(root, "update", "--objective", "Ship the importer")
    commit(root)
    add_history(root, *((10_000, 2000) if large else (100, 20)))
    git(folder, "init", "-q", "--bare", "remote.git")
    git(root, "remote", "add", "origin", folder / "remote.git")
    save_conversations(root, *((200, 1) if large else (4, 0)))
    return root


def oldest_conversation():
    """In the large project it is the one of 100 MB."""
    return listing.conversations(None, "claude", None)[-1]["id"]


def note_ids(said, values):
    for word in said.replace('"', " ").replace(":", " ").split():
        if word.startswith(("task-", "ho-")):
            values["task" if word.startswith("task-") else "id"] = word.rstrip(".`,")


def command_line(root, lark):
    """Each name's times, and its peak memory. The memory is taken in a round of its own."""
    app = f"--app-id {APP_ID} --app-secret-stdin --owner {OWNER} --domain {lark.url}"
    values, times, peaks = {"webhook": lark.add_webhook(), "app": app, "conversation": oldest_conversation()}, {}, {}
    for values["n"], line in itertools.product(range(RUNS + 1), CLI.replace("\n", "|").split("|")):
        write(root.parent, "task.json", json.dumps({"goal": f"Goal {values['n']}"}))
        name = " ".join(word for word in line.split()[:2] if word.replace("-", "").isalpha() and word.isascii())
        name += " --dry-run" * line.endswith("needed --dry-run")
        command = Command([HANDOFF, *shlex.split(line.format(**values))], root, APP_SECRET, codes=(0, 2))
        if values["n"]:
            times.setdefault(name, []).append(run_once(command))
        else:
            peaks[name] = peak_mb(command)
        note_ids(command.output if name in ("transfer prepare", "transfer send", "transfer to") else "", values)
    return [(f"`{name}`", statistics.median(times[name]), peaks[name]) for name in times]


def hooks(root):
    events = ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SubagentStop", "SessionEnd")
    commands = {name: hook(root, name, prompt="continue", source="startup") for name in events}
    git(root, "config", "handoff.notify", "true")
    for name, *arguments in (["pre-commit"], ["post-commit"], ["post-merge", "0"], ["post-rewrite", "rebase"]):
        commands[name] = Command([root / ".git/hooks" / name, *arguments], root, before=kill_senders)
    found = [(f"hook {name}", medians(each, runs=RUNS)[0], peak_mb(each)) for name, each in commands.items()]
    kill_senders()
    return found


async def mcp_tools(root):
    times = {}
    async with mcp_client.connect(root) as host:
        values = {"conversation": oldest_conversation()}
        for values["n"], line in itertools.product(range(RUNS + 1), MCP):
            tool, *arguments = line.format(**values).split()
            started = time.perf_counter()
            said = await host.text(tool, **dict(each.split("=") for each in arguments))
            times.setdefault(tool, []).append((time.perf_counter() - started) * 1000)
            note_ids(said if tool in ("prepare", "send", "transfer") else "", values)
    return [(f"MCP `handoff_{tool}`", statistics.median(each[1:]), None) for tool, each in times.items()]


def chat_commands(root, lark, daemon):
    """From the message to the first call to Lark. One that needs an open card or a run is timed to its refusal."""
    phone, times = Phone(lark), {}
    handoff(root, "session", "start", "--agent", "trae", "--no-attach")
    for number, command in itertools.product(range(RUNS), COMMANDS):
        if command.name == "exit" and number < RUNS - 1:
            continue
        pairing.set_paired(f"user:{OWNER}", OWNER, True)
        phone.ask("/use default" if command.handler.__module__.endswith("terminal") else "/backend echo")
        needs = command.arguments and not command.arguments.startswith("[")
        text = f"/{command.name} {CHAT_ARGUMENTS.get(command.name, 'x' * 8).format(n=number) if needs else ''}"
        lark.advance(2)
        time.sleep(0.45)  # Lark takes five messages a second in a chat, and the daemon paces itself to that.
        peak, before, said = memory(daemon), len(lark.api_calls()), phone.say(text)
        shown = until(lambda before=before: lark.api_calls()[before:])[0].at
        times.setdefault(command.usage.replace("|", "/"), []).append((shown - said.sent_at) * 1000)
    return [(f"chat `{usage}`", statistics.median(each), peak) for usage, each in times.items()]


def measure(folder, large):
    os.environ["HOME"] = str(folder)
    root = project(folder, large)
    with Lark() as lark, real_agents(root):
        lark.configure()
        load.use_echo_agent(root)
        set_settings("chat", shell=True)
        set_settings("sessions", burst_seconds=0)
        use_stand_in()
        daemon = Daemon()
        try:
            found = [(*each, "typer") for each in command_line(root, lark)] + [(*each, "json") for each in hooks(root)]
            daemon.start()
            return found + [(*each, "") for each in asyncio.run(mcp_tools(root)) + chat_commands(root, lark, daemon)]
        finally:
            instance.stop()
            end_tmux()


def run(scratch):
    floors = dict(zip(("typer", "json"), medians(Command(EMPTY_TYPER), Command(PYTHON_JSON)), strict=True))
    names = {"typer": "an empty typer command", "json": "`import json`"}
    small, large = measure(scratch / "small", False), measure(scratch / "large", True)
    for pair in zip(small, large, strict=True):
        for size, (name, value, peak, floor) in zip(("small", "large"), pair, strict=True):
            yield Row(f"{name}, {size}", value, "ms", floors.get(floor), names.get(floor, ""), peak_mb=peak)
