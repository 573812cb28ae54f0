"""Starting an agent in tmux. The CLI does this itself, so that the agent has the environment of the user's shell."""

import json
import os
import shlex
import shutil
import sys

from handoff import config, control, files
from handoff.agents import profiles
from handoff.agents.profiles import Profile
from handoff.errors import HandoffError
from handoff.hook.session import FOLDER_VARIABLE
from handoff.sessions import wording
from handoff.sessions.records import Session
from handoff.sessions.registry import Registry
from handoff.sessions.terminal import arguments, dialects, enter, tmux
from handoff.sessions.terminal.arguments import Resume

CODEX_SOCKET = "codex.sock"
_DIALECT = "dialect"
LAST_WORDS = "last-words"
# Whatever the user's tmux.conf says.
_OPTIONS = [["destroy-unattached", "off"], ["remain-on-exit", "off"], ["synchronize-panes", "off"]]

# The shell only waits for the agent. It never reads the keyboard, so nothing typed can become a command.
_SCRIPT = """\
trap : INT QUIT
{before}
{agent} || {tmux} capture-pane -p -J -S -30 -t "$TMUX_PANE" >{last_words}
"""
# Codex's shared daemon outlives its TUI, and runs every hook in the first TUI's environment. So we run our own.
_CODEX_SERVER = """\
{server} </dev/null >/dev/null 2>{last_words}.server &
server=$!
trap 'kill $server 2>/dev/null && sleep 1 && kill $server 2>/dev/null' EXIT
trap exit HUP TERM
until [ -S {socket} ]; do
    kill -0 $server 2>/dev/null || {{ mv {last_words}.server {last_words}; exit; }}
    sleep 0.05
done
"""


def folder_of(session_id: str) -> str:
    return os.path.join(config.home(), "terminal", session_id)


def dialect_of(session_id: str) -> dialects.Dialect:
    """As it was at the start, whatever has become of the profile."""
    return dialects.BY_NAME[files.read_text(os.path.join(folder_of(session_id), _DIALECT)) or dialects.TRAE.name]


async def launch(
    registry: Registry, name: str | None, agent: str | None, cwd: str, resume: Resume | None = None
) -> Session:
    if resume and resume.conversation.startswith("-"):
        raise HandoffError(f"{resume.conversation} is not a conversation's id. Leave it out to choose from a list.")
    profile = profiles.get(agent)
    session = registry.draft(name, profile.name, cwd, "terminal")
    folder = config.private_dir("terminal", session.id)
    try:
        marks = {wording.SESSION_VARIABLE: session.name, FOLDER_VARIABLE: folder}
        if profile.kind == "claude":
            marks[wording.BRIEFED_VARIABLE] = "1"
        environment = control.own_environment(profile.environment()) | marks
        spec = {"cwd": session.folder, "env": environment, "script": _script(profile, session.folder, folder, resume)}
        files.write_atomic(os.path.join(folder, enter.SPEC_FILE), json.dumps(spec).encode(), mode=0o600)
        files.write_atomic(os.path.join(folder, _DIALECT), dialects.of(profile).name.encode())
        program = [sys.executable, "-I", "-S", enter.__file__, folder]
        await tmux.run(
            ["new-session", "-d", "-s", session.name, "-n", session.name, "-x", "120", "-y", "50", *program],
            *(["set-option", "-t", f"={session.name}:", *option] for option in _OPTIONS),
            env=control.own_environment(config.child_environment()),
        )
    except BaseException:
        shutil.rmtree(folder)
        raise
    # Only now, or the daemon could take a session that has no pane yet for one whose agent has exited.
    return registry.add(session)


def _script(profile: Profile, cwd: str, folder: str, resume: Resume | None) -> str:
    last_words, before = shlex.quote(os.path.join(folder, LAST_WORDS)), ""
    dialect = dialects.of(profile)
    if dialect is dialects.CLAUDE:
        agent = arguments.claude(profile, cwd, folder, resume)
    elif dialect is dialects.CODEX:
        socket = os.path.join(folder, CODEX_SOCKET)
        server = shlex.join(profile.argv("app-server", "--listen", f"unix://{socket}"))
        before = _CODEX_SERVER.format(server=server, socket=shlex.quote(socket), last_words=last_words)
        agent = arguments.codex(profile, cwd, socket, resume)
    else:
        agent = arguments.trae(profile, resume)
    return _SCRIPT.format(
        before=before, agent=shlex.join(agent), tmux=shlex.join(tmux.command()), last_words=last_words
    )
