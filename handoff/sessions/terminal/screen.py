"""Reading an agent's screen. Pure, and timid: what is not plainly one thing is `input` or `unknown`."""

import hashlib
import re
from typing import NamedTuple

from handoff.sessions.records import ScreenState
from handoff.sessions.terminal.dialects import Dialect

_STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
_RULE = re.compile(r"[─▔]{8}")
_RUNNING = re.compile(r"\besc to interrupt", re.IGNORECASE)
_SPINNER = re.compile(r"[·✢✳✶✻✽*] [^…]{1,80}…")
_HINT = re.compile(r"\b(?:enter|esc|space)(?:/esc)? (?:to )?[a-z]{3,}", re.IGNORECASE)
_NUMBERED = re.compile(r"([0-9]{1,2})\. +(?:\[([ ✔✓xX])\] +)?(\S.*)")
_FOOTER_LINES = 8
_LONGEST_PLAIN_LABEL = 50


class Choice(NamedTuple):
    label: str
    description: str = ""
    ticked: bool | None = None  # None: it has no box.
    editor: bool = False


class Dialog(NamedTuple):
    context: str  # All that it shows above its choices.
    choices: tuple[Choice, ...]
    cursor: int  # One past the last choice when it is on the Submit row.
    multiple: bool
    submit_row: bool


class Reading(NamedTuple):
    state: ScreenState
    fingerprint: str  # Of a dialog's words, wherever its cursor and ticks are. Otherwise of the whole screen.
    dialog: Dialog | None = None
    draft: str = ""


def plain(screen: str) -> str:
    return "\n".join(line.rstrip() for line in _STYLE.sub("", screen).replace("\xa0", " ").split("\n")).strip("\n")


def last_lines(text: str, count: int) -> str:
    """A full-screen program pads its window with blank lines, which would crowd out what it has said."""
    return "\n".join(re.sub(r"\n{3,}", "\n\n", plain(text)).split("\n")[-count:])


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def read(screen: str, dialect: Dialect) -> Reading:
    """`screen` may hold colour codes, which tell a hint in the input line from a draft."""
    lines = plain(screen).split("\n")
    whole = digest(lines)
    if box := _input_box(lines, dialect):
        return _at_input(lines, _styled_lines(screen), box, dialect)._replace(fingerprint=whole)
    if dialog := _dialog(lines, dialect):
        asks = any(re.match(dialect.question, line.strip()) for line in dialog.context.split("\n")[:1])
        words = [choice.label for choice in dialog.choices], [choice.description for choice in dialog.choices]
        return Reading("question" if asks else "approval", digest(dialog.context, words), dialog)
    if _RUNNING.search(lines[-1]) and not re.search(r"\benter\b", lines[-1], re.IGNORECASE):
        return Reading("running", whole)
    return Reading("input" if any(map(_HINT.search, lines[-3:])) else "unknown", whole)


def _styled_lines(screen: str) -> list[str]:
    """The lines with their colour codes, numbered like those of `plain`."""
    lines = screen.split("\n")
    return lines[next((number for number, line in enumerate(lines) if _STYLE.sub("", line).strip()), 0) :]


def _input_box(lines: list[str], dialect: Dialect) -> range | None:
    """The lines between the last two rules, when they are an input line with only a footer below."""
    rules = [number for number, line in enumerate(lines) if _RULE.match(line)]
    if len(rules) < 2 or len(lines) - rules[-1] > _FOOTER_LINES:
        return None
    box, footer = range(rules[-2] + 1, rules[-1]), lines[rules[-1] + 1 :]
    if not box or not re.match(rf"[{dialect.cursor}!](?: |$)", lines[box[0]]):
        return None
    # A dialog can be drawn under the input line, or between rules of its own.
    if any(re.match(rf" *[{dialect.cursor}] +[0-9]+\. ", line) for line in footer):
        return None
    return None if any(re.search(r"\benter (?:to )?(?:confirm|select)", line, re.I) for line in footer) else box


def _at_input(lines: list[str], styled: list[str], box: range, dialect: Dialect) -> Reading:
    footer = "\n".join(lines[box.stop + 1 :])
    typed = _without_hints("\n".join(styled[box.start : box.stop])).strip()
    draft = typed if lines[box.start][0] == "!" else typed[1:].strip()
    if draft == dialect.placeholder:
        draft = ""
    above = [line for line in lines[: box.start - 1] if line][-3:]
    if _RUNNING.search(footer) or any(map(_SPINNER.match, above)):
        return Reading("running", "", draft=draft)
    return Reading("draft" if draft else "idle", "", draft=draft)


def _without_hints(styled: str) -> str:
    """A hint is faint, but for its first letter, where the cursor stands in reverse video."""
    kept: list[str] = []
    faint = reverse = under_cursor = False
    for index, piece in enumerate(_STYLE.split(styled)):
        if index % 2:
            for code in re.sub(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)", "39", piece).split(";"):
                faint = code == "2" or (faint and code not in ("", "0", "22"))
                reverse = code == "7" or (reverse and code not in ("", "0", "27"))
        elif piece and faint and kept:
            if under_cursor:
                kept.pop()
            under_cursor = False
        elif piece:
            kept.append(piece)
            under_cursor = reverse and len(piece) == 1
    return "".join(kept).replace("\xa0", " ")


def _dialog(lines: list[str], dialect: Dialect) -> Dialog | None:
    """From the bottom: the key hint, the choices, and what they are about."""
    hint = _paragraph(lines, len(lines))
    if not 1 <= len(hint) <= 2 or not _HINT.search(" ".join(lines[hint.start :])):
        return None
    block = _paragraph(lines, hint.start)
    marked = [number for number in block if re.match(rf" *[{dialect.cursor}] ", lines[number])]
    if len(marked) != 1:
        return None
    at = marked[0]
    column = len(lines[at]) - len(lines[at].lstrip()) + 2
    rows = {number: (" " * column + lines[number][column:] if number == at else lines[number]) for number in block}
    found = _numbered(rows, at, column, dialect) or _unnumbered(rows, at, column)
    if found is None:
        return None
    first, dialog = found
    context = _context(lines[:first], dialect)
    return dialog._replace(context=context) if context else None


def _paragraph(lines: list[str], before: int) -> range:
    stop = before
    while stop and not lines[stop - 1]:
        stop -= 1
    start = stop
    while start and lines[start - 1]:
        start -= 1
    return range(start, stop)


def _numbered(rows: dict[int, str], at: int, column: int, dialect: Dialect) -> tuple[int, Dialog] | None:
    starts = {
        number: match
        for number, row in rows.items()
        if not row[:column].strip() and (match := _NUMBERED.fullmatch(row[column:]))
    }
    if len(starts) < 2 or [int(match[1]) for match in starts.values()] != list(range(1, len(starts) + 1)):
        return None
    first, last = min(starts), max(rows)
    multiple = all(match[2] for match in starts.values())
    submit_row = multiple and rows[last].strip() in ("Submit", "Next")
    if (not multiple and any(match[2] for match in starts.values())) or not (
        at in starts or (submit_row and at == last)
    ):
        return None
    choices = []
    for (number, match), end in zip(starts.items(), [*list(starts)[1:], last + (not submit_row)], strict=True):
        below = [rows[each] for each in range(number + 1, end)]
        if any(row[: column + 1].strip() for row in below):
            return None
        label, _, beside = match[3].partition("  ")
        description = " ".join(" ".join([beside, *below]).split())
        ticked = match[2] != " " if multiple else None
        choices.append(Choice(label, description, ticked, bool(re.match(dialect.editor, label))))
    if len({choice.label for choice in choices}) < len(choices):
        return None
    cursor = list(starts).index(at) if at in starts else len(choices)
    return first, Dialog("", tuple(choices), cursor, multiple, submit_row)


def _unnumbered(rows: dict[int, str], at: int, column: int) -> tuple[int, Dialog] | None:
    """Without numbers a wrapped line looks like another choice, so only a short yes or no is believed."""
    labels = [row[column:] for row in rows.values()]
    aligned = not any(row[:column].strip() for row in rows.values())
    short = all(re.match(r"(?:Yes|No)\b", label) and len(label) <= _LONGEST_PLAIN_LABEL for label in labels)
    if not aligned or not short or len(set(labels)) != len(labels) or len(labels) < 2:
        return None
    return min(rows), Dialog("", tuple(map(Choice, labels)), at - min(rows), multiple=False, submit_row=False)


def _context(above: list[str], dialect: Dialect) -> str:
    """Empty if the dialog's start is off the screen: nobody should approve what they can see only the end of.

    What a dialog quotes is indented, so a quoted rule or opening cannot hide what comes before it.
    """
    edge = next((number for number in reversed(range(len(above))) if above[number][:1] not in ("", " ", "╌")), -1)
    start: int | None = edge + 1
    if edge < 0 or not _RULE.match(above[edge]):
        start = next((n for n in range(edge + 1, len(above)) if re.match(dialect.opening, above[n].strip())), None)
    if start is None:
        return ""
    shown = [line for line in above[start:] if line.strip("╌")]
    indent = min((len(line) - len(line.lstrip()) for line in shown), default=0)
    return "\n".join(line[indent:] for line in shown)
