"""Table rows and their headers. A table goes on across blank lines, as people write them."""

from __future__ import annotations

import re

from handoff.notes import dates, labels
from handoff.notes.outline import Block, is_table_rule

STANDARD_COLUMNS: dict[str, list[str | None]] = {
    "validation": ["date", "subject", "result", "notes"],
    "decisions": ["date", "subject", "reason", "notes"],
}


class Table:
    """`start` to `end` is the header with its rule, and is empty for a table without one."""

    __slots__ = ("end", "roles", "rows", "start")

    def __init__(self, start: int, end: int, roles: list[str | None]) -> None:
        self.start = start
        self.end = end
        self.roles = roles
        self.rows: list[Block] = []


def cells(row: str, most: int = 0) -> list[str]:
    """The row's cells; with `most`, only that many are split off."""
    row = row.strip()
    bar = "｜" if row.startswith("｜") else "|"
    row = row.removeprefix(bar)
    parts = re.split(rf"(?<!\\)[{bar}]", row, maxsplit=most) if "\\|" in row else row.split(bar, most or -1)
    if len(parts) > 1 and not parts[-1]:
        parts.pop()
    return [part.strip().replace("\\|", "|") for part in (parts[:most] if most else parts)]


def find_tables(text: str, blocks: list[Block], kind: str) -> list[Table]:
    tables: list[Table] = []
    table: Table | None = None
    for at, block in enumerate(blocks):
        if block.kind != "row":
            # Rows after a remark or a heading carry on the table above, if they are as wide.
            table = None
            continue
        row = text[block.start : block.end]
        if not row.strip(" \t\r\n|｜:-"):
            continue
        below = blocks[at + 1] if at + 1 < len(blocks) else block
        if below.kind == "row" and is_table_rule(text[below.start : below.end]) and not _starts_with_date(row):
            table = Table(block.start, below.end, _roles(cells(row), kind))
            tables.append(table)
            continue
        if table is None:
            width = len(cells(row))
            if not tables or len(tables[-1].roles) != width:
                is_header = sum(bool(labels.column_role(cell)) for cell in cells(row)) * 2 > width
                roles = _roles(cells(row), kind) if is_header else _guess_roles(row, kind)
                tables.append(Table(block.start, block.end if is_header else block.start, roles))
                if is_header:
                    table = tables[-1]
                    continue
            table = tables[-1]
        table.rows.append(block)
    return tables


def _starts_with_date(row: str) -> bool:
    return dates.leading_date(cells(row, 1)[0]) is not None


def _roles(headers: list[str], kind: str) -> list[str | None]:
    """What each column holds. Columns with unknown names take the roles that are left, in the usual order."""
    roles: list[str | None] = []
    for header in headers:
        role = labels.column_role(header)
        roles.append(None if role in roles else role)
    unused = [role for role in STANDARD_COLUMNS.get(kind, [])[1:] if role not in roles]
    numbering = ("#", "no", "no.", "id", "序号", "编号", "")
    return [
        role or (unused.pop(0) if unused and labels.plain(header) not in numbering else None)
        for role, header in zip(roles, headers, strict=True)
    ]


def _guess_roles(row: str, kind: str) -> list[str | None]:
    width = len(cells(row))
    usual = STANDARD_COLUMNS.get(kind, ["date", "subject"])[0 if _starts_with_date(row) else 1 :]
    return [*usual, *[None] * width][:width]


def row_date(row: str, table: Table) -> dates.Date | None:
    column = table.roles.index("date") if "date" in table.roles else 0
    found = cells(row, column + 1)
    return dates.leading_date(found[column]) if column < len(found) else None


def row_values(row: str, table: Table) -> dict[str, str]:
    found = cells(row)
    if len(found) > len(table.roles):
        # A pipe left unescaped inside a code span: put the span together again.
        joined: list[str] = []
        for cell in found:
            if joined and joined[-1].count("`") % 2:
                joined[-1] += f" | {cell}"
            else:
                joined.append(cell)
        found = joined
    return {role: cell for role, cell in zip(table.roles, found, strict=False) if role}


def format_row(values: dict[str, str], roles: list[str | None]) -> str:
    """A row for these columns. A value without a column of its own goes into the last one."""
    row = [values.get(role or "", "") for role in roles]
    row[-1] = "; ".join(filter(None, [row[-1], *(value for role, value in values.items() if role not in roles)]))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
