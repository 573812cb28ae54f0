"""Other people's text as card Markdown that mentions nobody, loads nothing and fits.

It goes line by line and keeps the author's own spelling, so half an answer shows as well as a whole one. What could
act is defused in code too, so safety does not rest on our parsing.
"""

import re
from collections.abc import Iterator

from handoff.lark import limits
from handoff.redact import mask

_INVISIBLE = "\u200b"
_FENCE = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}+(?=[^`]*$)|~{3,}+)")
_TABLE_RULE = re.compile(r"(?=[^|]*\|)[ \t>]*+\|?(?: *+:?-++:? *+(?:\||$))++\s*$")
_CODE_SPAN = re.compile(r"((?<![`\\])`[^`]++`(?!`)|(?<![`\\])``[^`]++``(?!`))")
_AUTOLINK = re.compile(r"<(https?://[^\s<>]++)>")
_CONTROL = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def defuse(text: str) -> str:
    """For code and text messages, where an entity would show as typed: a zero-width space breaks the markup."""
    text = re.sub(r"(?i)<(?=\s{0,9}(?:at|person)\b)", f"<{_INVISIBLE}", text)
    return re.sub(r"!(?=\[(?:[^\[\]]*+(?:\[|\]\(|$)))", f"!{_INVISIBLE}", text)


def clean(text: str) -> str:
    """Masked, with Unix line ends, and without terminal colours or control characters."""
    return mask(_CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def escape(text: str) -> str:
    """Text that shows exactly as it is inside card Markdown."""
    return re.sub(r"[&<>!\[\]*_~`#|\\]", lambda match: f"&#{ord(match[0])};", clean(text))


def code_block(text: str, language: str = "") -> str:
    text = clean(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{defuse(text)}\n{fence}"


def safe(text: str, tables: int = limits.TABLES) -> str:
    """Markdown with tags as text, images as links, an open fence closed, and tables past `tables` as code."""
    out: list[str] = []
    for kind, lines in _blocks(clean(text)):
        tables -= kind == "table"
        if kind == "code":
            out += map(defuse, lines)
        elif kind == "table" and tables < 0:
            out.append(code_block("\n".join(lines)))
        else:
            out += map(_safe_line, lines)
    return "\n".join(out)


def split(text: str, most: int = limits.CARD_BYTES - 3000) -> list[str]:
    """All of the text as `safe` pieces, each within `most` bytes and the table limit. Code and tables reopen."""
    pieces: list[list[str]] = [[]]
    used = tables = 0
    for kind, lines in _blocks(clean(text)):
        lines = [defuse(line) if kind == "code" else _safe_line(line) for line in lines]
        for part in _parts(kind, lines, most):
            size = limits.size(part)
            tables += kind == "table"
            if pieces[-1] and (used + size > most or tables > limits.TABLES):
                pieces.append([])
                used, tables = 0, int(kind == "table")
            pieces[-1].append(part)
            used += size
    return [joined for piece in pieces if (joined := "\n".join(piece).strip("\n")).strip()]


def _safe_line(line: str) -> str:
    parts = _CODE_SPAN.split(line)
    parts[::2] = [
        re.sub(r"!+(\[\])?(\[)?", _image_as_link, _AUTOLINK.sub(r"\1", part)).replace("<", "&#60;")
        for part in parts[::2]
    ]
    return defuse("".join(parts))


def _image_as_link(match: re.Match[str]) -> str:
    if not match.lastindex:
        return match[0]
    return "&#33;" * (match[0].count("!") - 1) + ("[image]" if match[1] else "") + (match[2] or "")


def _blocks(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each fenced block (`code`, with both fences), `table` and other `line`."""
    lines = text.split("\n")
    at = 0
    while at < len(lines):
        end = at + 1
        if opening := _FENCE.match(lines[at]):
            fence = opening[1]
            while end < len(lines) and not _closes(lines[end], fence):
                end += 1
            closing = lines[end] if end < len(lines) else re.sub(r"[^>\t]", " ", opening[0][: -len(fence)]) + fence
            yield "code", [*lines[at:end], closing]
            end += 1
        elif end < len(lines) and "|" in lines[at] and _TABLE_RULE.match(lines[end]):
            end += 1
            while end < len(lines) and "|" in lines[end]:
                end += 1
            yield "table", lines[at:end]
        else:
            yield "line", [lines[at]]
        at = end


def _closes(line: str, fence: str) -> bool:
    bare = line.strip(" \t>")
    return bare.startswith(fence) and not bare.strip(fence[0])


def _parts(kind: str, lines: list[str], most: int) -> Iterator[str]:
    """A block in parts of at most `most` bytes, each with the block's own fences or table head."""
    whole = "\n".join(lines)
    if limits.size(whole) <= most:
        yield whole
        return
    head, tail = (lines[:1], lines[-1:]) if kind == "code" else (lines[:2], []) if kind == "table" else ([], [])
    if limits.size("\n".join(head + tail)) > most // 2:
        head, tail = [], []
    room = most - limits.size("\n".join(head + tail))
    body: list[str] = []
    used = 0
    for line in lines[len(head) : len(lines) - len(tail)]:
        for chunk in _chunks(line, room):
            if body and used + limits.size(chunk) > room:
                yield "\n".join(head + body + tail)
                body, used = [], 0
            body.append(chunk)
            used += limits.size(chunk)
    yield "\n".join(head + body + tail)


def _chunks(line: str, most: int) -> Iterator[str]:
    at = 0
    while limits.size(window := line[at : at + most]) > most:
        chunk = limits.clip(window, most)[:-1]
        # Not in the middle of an entity, nor of a word whose start is near.
        chunk = re.sub(r"&#?\d{0,3}$|(?<= )\S{1,40}$|(?<=[^A-Za-z])[A-Za-z]{1,40}$", "", chunk) or window[0]
        yield chunk
        at += len(chunk)
    yield window
