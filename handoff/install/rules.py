"""The marked block of rules in AGENTS.md and CLAUDE.md."""

import os
import re

from handoff import files
from handoff.errors import HandoffError
from handoff.install.plan import Plan
from handoff.notes import hazards, splice
from handoff.notes.records import Document
from handoff.render import render

START = "<!-- AGENT_HANDOFF_PROTOCOL:START -->"
END = "<!-- AGENT_HANDOFF_PROTOCOL:END -->"
AGENTS = "AGENTS.md"
CLAUDE = ".claude/CLAUDE.md"
_ROOT_CLAUDE = "CLAUDE.md"
_MARKER = re.compile(r"(?<![^\r\n\ufeff])[ \t]*(<!--\s{0,4}AGENT_HANDOFF_PROTOCOL:(START|END)\s{0,4}-->)")


def plan_rules(plan: Plan, codex: bool, claude: bool, language: str, layout: str) -> None:
    body = render(f"rules/{language}.md.j2", multi=layout == "multi")
    if claude:
        _keep_reading_agents_file(plan)
    if codex:
        _set_block(plan, AGENTS, body)
    if claude:
        _set_block(plan, _claude_file(plan), body)


def _claude_file(plan: Plan) -> str:
    """Claude Code reads both of its files, so a block that it already gets is not added a second time."""
    for path in (CLAUDE, _ROOT_CLAUDE):
        if os.path.lexists(os.path.join(plan.root, path)) and _block(plan.read(path) or "", path):
            return path
    return CLAUDE


def _keep_reading_agents_file(plan: Plan) -> None:
    """Claude Code reads AGENTS.md only while there is no CLAUDE.md. Creating one must not hide the user's rules."""
    if any(os.path.lexists(os.path.join(plan.root, path)) for path in (CLAUDE, _ROOT_CLAUDE)):
        return
    text = plan.read(AGENTS) or ""
    start, end = _block(text, AGENTS) or (0, 0)
    if (text[:start] + text[end:]).strip():
        plan.write(CLAUDE, f"@../{AGENTS}\n")


def _set_block(plan: Plan, path: str, body: str) -> None:
    text = plan.read(path) or ""
    block = f"{START}\n{body}{END}"
    if span := _block(text, path):
        plan.write(path, text[: span[0]] + block.replace("\n", files.line_end(text)) + text[span[1] :])
    elif unclosed := hazards.unclosed(Document(text)):
        raise HandoffError(f"{path}:{unclosed.line} opens a {unclosed.kind} that never closes. Close it first.")
    else:
        plan.write(path, splice.insert(text, len(text), block, spaced=True))


def _block(text: str, path: str) -> tuple[int, int] | None:
    """From the start of one marker to the end of the other. Markers in a code fence are only an example."""
    markers = hazards.outside_fences(Document(text), _MARKER.finditer(text))
    if [match[2] for _, match in markers] == ["START", "END"]:
        return markers[0][1].start(1), markers[1][1].end(1)
    for at, (line, match) in enumerate(markers):
        partner = markers[at + 1 : at + 2] if match[2] == "START" else markers[:at][-1:]
        if not partner or partner[0][1][2] == match[2]:
            problem = f"{match[2]} marker without its {'END' if match[2] == 'START' else 'START'}"
            raise HandoffError(f"{path}:{line}: handoff {problem}, so nothing was written. Add or remove a marker.")
    if markers:
        raise HandoffError(f"{path}:{markers[2][0]}: a second handoff block, so nothing was written. Keep one.")
    return None
