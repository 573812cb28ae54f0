"""Where a Markdown text's top-level blocks are, as spans of the text. Nothing is ever rendered from them."""

from __future__ import annotations

import io

BOM = "\ufeff"
_DIGITS = "0123456789"


class Block:
    """`kind` is heading, item, row, fence, comment, rule or text. The span ends after its last line end."""

    __slots__ = ("closed", "end", "kind", "level", "line", "start", "title")

    def __init__(self, kind: str, start: int, end: int, line: int, level: int = 0, title: str = "") -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.line = line
        self.level = level
        self.title = title
        self.closed = True


class Section:
    """A heading with everything up to the next heading of its level or above."""

    __slots__ = ("blocks", "end", "heading", "start")

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.heading = blocks[0]
        self.start = blocks[0].start
        self.end = blocks[-1].end


def lines_of(text: str) -> list[str]:
    """Lines with their ends. `str.splitlines` would also break at form feeds and U+2028."""
    return io.StringIO(text, newline="").readlines()


def line_at(text: str, offset: int) -> int:
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def marker_length(content: str) -> int:
    """The length of the list marker that starts this unindented line, or 0."""
    if content.startswith("- "):
        return 1
    digits = len(content[:10]) - len(content[:10].lstrip(_DIGITS))
    marks = (".", ")") if digits else ("-", "*", "+")
    return digits + 1 if content[digits : digits + 1] in marks and content[digits + 1 : digits + 2] in " \t\r\n" else 0


def fence_mark(content: str) -> str:
    """The run of backticks or tildes with which this unindented line opens a fence, or ''."""
    if not content.startswith(("```", "~~~")):
        return ""
    rest = content.lstrip(content[0])
    return "" if content[0] == "`" and "`" in rest else content[: len(content) - len(rest)]


def closes_fence(content: str, mark: str) -> bool:
    return content.startswith(mark) and not content.lstrip(mark[0]).strip()


def is_table_rule(line: str) -> bool:
    return not line.strip(" \t\r\n|｜:-") and "-" in line and ("|" in line or "｜" in line)


def _heading_level(content: str) -> int:
    level = len(content) - len(content.lstrip("#"))
    return level if level <= 6 and content[level : level + 1] in " \t\r\n\u3000\xa0" else 0


def _is_rule(content: str) -> bool:
    return content[0] in "-*_" and not content.strip(content[0] + " \t\r\n") and content.count(content[0]) >= 3


def _kind(content: str) -> str:
    """What an unindented, non-blank line begins."""
    first = content[0]
    if first in "|｜":
        return "row"
    if content.startswith("- ") and content[2:3] not in "- \t":
        return "item"
    if first == "#" and _heading_level(content):
        return "heading"
    if first in "`~" and fence_mark(content):
        return "fence"
    if first == "<" and content.startswith("<!--"):
        return "comment"
    if first in "-*_" and _is_rule(content):
        return "rule"
    return "item" if first in "-*+0123456789" and marker_length(content) else "text"


def commonmark_blocks(text: str) -> list[Block]:
    """The blocks as CommonMark sees them, except that each table line is a block, wherever it stands."""
    offset = len(BOM) if text.startswith(BOM) else 0
    lines = lines_of(text[offset:])
    blocks: list[Block] = []
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.isspace():
            offset += len(line)
            at += 1
            continue
        block = Block("text", offset, offset, at + 1)
        after = _read_block(block, lines, at, blocks[-1] if blocks else None)
        block.end = offset = offset + (len(line) if after == at + 1 else sum(map(len, lines[at:after])))
        blocks.append(block)
        at = after
    return blocks


def _read_block(block: Block, lines: list[str], at: int, previous: Block | None) -> int:
    """Fill in what the block at line `at` is, and return the line after it."""
    line = lines[at]
    content = line.lstrip(" \t")
    if len(content) != len(line) and indent_of(line) >= 4:
        return at + 1
    block.kind = kind = _kind(content)
    if kind == "item":
        # The usual case, a line with the next item straight below it, needs no measuring.
        return at + 1 if at + 1 == len(lines) or lines[at + 1].startswith("- ") else _item_end(lines, at)
    if kind == "heading":
        block.level = _heading_level(content)
        title = content[block.level :].strip()
        bare = title.rstrip("#")
        block.title = bare.strip() if bare[-1:] in " \t" else title
    elif kind in ("fence", "comment"):
        mark = fence_mark(content)
        for last in range(at + 1 if mark else at, len(lines)):
            candidate = lines[last]
            if closes_fence(candidate.lstrip(" "), mark) and indent_of(candidate) < 4 if mark else "-->" in candidate:
                return last + 1
        block.closed = False
        return len(lines)
    elif kind == "text":
        # A table may leave out its outer pipes.
        in_table = previous is not None and previous.kind == "row"
        in_table = in_table and (line.count(" | ") > 1 or ("|" in line and not lines[at - 1].isspace()))
        if not in_table and not _heads_table(lines, at):
            return _paragraph_end(block, lines, at)
        block.kind = "row"
    return at + 1


def _heads_table(lines: list[str], at: int) -> bool:
    return "|" in lines[at] and at + 1 < len(lines) and is_table_rule(lines[at + 1])


def _interrupts_paragraph(content: str) -> bool:
    kind = _kind(content)
    if kind == "item":
        width = marker_length(content)
        return content[: width - 1] in ("", "1") and bool(content[width:].strip())
    return kind != "text"


def _paragraph_end(block: Block, lines: list[str], first: int) -> int:
    for at in range(first + 1, len(lines)):
        line = lines[at]
        if line.isspace():
            return at
        if indent_of(line) >= 4:
            continue
        content = line.strip()
        if content[0] in "=-" and not content.strip(content[0]) and not lines[first].lstrip().startswith(">"):
            block.kind, block.level = "heading", 1 if content[0] == "=" else 2
            block.title = " ".join(part.strip() for part in lines[first:at])
            return at + 1
        if _interrupts_paragraph(line.lstrip(" \t")) or _heads_table(lines, at):
            return at
    return len(lines)


def _item_end(lines: list[str], first: int) -> int:
    content = lines[first].lstrip(" \t")
    width = marker_length(content)
    rest = content[width:].strip()
    gap = indent_of(content[width:])
    inner = len(lines[first]) - len(content) + width + (gap if rest and gap <= 4 else 1)
    fence = fence_mark(rest)
    # Only a paragraph may be continued without indentation.
    in_paragraph = bool(rest) and _kind(rest) in ("text", "item")
    last = first
    for at in range(first + 1, len(lines)):
        line = lines[at]
        if line.isspace():
            in_paragraph = False
            continue
        content = line.lstrip(" \t")
        if len(content) == len(line) or indent_of(line) < inner:
            if not in_paragraph or _kind(content) != "text":
                break
        elif fence:
            fence = "" if closes_fence(content, fence) else fence
        else:
            fence = fence_mark(content)
            in_paragraph = _kind(content) in ("text", "item", "row")
        last = at
    return last + 1


def outline(text: str) -> list[Block]:
    """The blocks as their writer meant them: `---` straight under text is a divider, not an underline."""
    blocks: list[Block] = []
    for block in commonmark_blocks(text):
        if block.level == 2 and text[block.start : block.end].rstrip().endswith(("\n---", "\r---")):
            divider = text.rindex("---", block.start, block.end)
            blocks.append(Block("text", block.start, divider, block.line))
            block = Block("rule", divider, block.end, block.line + len(lines_of(text[block.start : divider])))
        blocks.append(block)
    return blocks


def section_at(blocks: list[Block], first: int) -> Section:
    after = first + 1
    while after < len(blocks) and not 0 < blocks[after].level <= blocks[first].level:
        after += 1
    return Section(blocks[first:after])


def sections(blocks: list[Block]) -> list[Section]:
    """The outermost sections. A lone top heading at the start is the title, and its children are the sections."""
    headings = [at for at, block in enumerate(blocks) if block.level]
    levels = [blocks[at].level for at in headings]
    if levels[:1] == [1] and levels.count(1) == 1:
        del headings[0]
    found: list[Section] = []
    for at in headings:
        if not found or blocks[at].start >= found[-1].end:
            found.append(section_at(blocks, at))
    return found
