"""What differs from one agent's screen to the next."""

from typing import NamedTuple

from handoff.agents.profiles import Profile
from handoff.errors import HandoffError


class Dialect(NamedTuple):
    name: str
    cursor: str  # The characters that mark the input line and the selected choice.
    opening: str  # The first line of a dialog that has no rule above it.
    question: str  # A line that makes a dialog the model's question, and not a request for leave.
    editor: str  # The choice that takes free text.
    placeholder: str = ""  # What an empty input line shows.
    editor_key: str = ""  # Pressed on that choice before typing.
    new: str = "/new"
    pastes_lines: bool = True  # It is known to take a pasted line break as text, and not as Enter.


CLAUDE = Dialect(
    "claude",
    cursor="❯",
    opening=r"(?!)",
    question=r"Ask(?: ·| {2})",
    editor=r"Type something",
    new="/clear",
)
CODEX = Dialect(
    "codex",
    cursor="›",
    opening=r"Would you like to |Question \d+/\d+|Folder access|Hooks need review|Meet ",
    question=r"Question \d+/\d+",
    editor=r"None of the above",
    placeholder="Ask Codex to do anything",
    editor_key="tab",
)
TRAE = Dialect(
    "trae",
    cursor="❯›>",
    opening=r"Would you like to |Question \d+/\d+",
    question=r"Question \d+/\d+",
    editor=r"Type something|Other$",
    pastes_lines=False,
)
BY_NAME = {dialect.name: dialect for dialect in (CLAUDE, CODEX, TRAE)}


def of(profile: Profile) -> Dialect:
    if dialect := BY_NAME.get(profile.kind) or BY_NAME.get(profile.preset):
        return dialect
    raise HandoffError(f"{profile.name} runs only headless. For a terminal session choose claude, codex or trae.")
