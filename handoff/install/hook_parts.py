"""What the hook installers share: the shipped shims, the marked block that holds one, and a line of status."""

import re
from dataclasses import dataclass

from handoff import files
from handoff.errors import HandoffError

INSTALL = "Run `handoff hooks install`."
START = "# >>> handoff >>>"
END = "# <<< handoff <<<"
_BLOCK = re.compile(rf"^[ \t]*{START}.*?{END}[ \t]*(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)


@dataclass
class HookStatus:
    name: str
    installed: bool
    detail: str
    fix: str = ""


def shipped(name: str) -> str:
    with open(files.resource(f"hooks/{name}"), encoding="utf-8") as file:
        return file.read()


def shim(name: str) -> str:
    """Shell lines that hold no path: they find `handoff` through the clone's own git config, then on PATH."""
    return shipped("git/find-handoff.sh") + shipped(f"git/{name}.sh")


def one_line_shim(name: str) -> str:
    return "; ".join(shim(name).splitlines())


def block(body: str) -> str:
    return f"{START}\n{body}{END}\n"


def insert_block(text: str, at: int, marked: str) -> str:
    """Put a block at the start of a line, or after a last line that has no line end."""
    if at and text[at - 1] != "\n":
        return f"{text}\n{marked.rstrip()}"
    return text[:at] + marked + text[at:]


def remove_block(text: str, name: str) -> str:
    """The text as it was before `insert_block`."""
    found = _BLOCK.search(text)
    if text.count(START) != bool(found) or text.count(END) != bool(found):
        line = text.count("\n", 0, max(text.rfind(START), text.rfind(END))) + 1
        raise HandoffError(f"{name}:{line}: the handoff markers are not one pair. Fix them and run this again.")
    if not found:
        return text
    before = text[: found.start()]
    return (before if found[0].endswith("\n") else before.removesuffix("\n")) + text[found.end() :]


def set_block(text: str, name: str, at: int, marked: str) -> str:
    """Update the block where it stands, else insert it at `at`."""
    found = _BLOCK.search(text)
    bare = remove_block(text, name)
    return insert_block(bare, min(found.start(), len(bare)) if found else at, marked)
