"""What counts as a recipient's decision in its own words."""

from collections.abc import Sequence

from handoff.transfer.records import Decision

WORDS: dict[str, Decision] = {"ACCEPT": "accepted", "DECLINE": "declined", "NEEDS-INFO": "needs-info"}


def decided(messages: Sequence[str], transfer_id: str) -> tuple[Decision, str] | None:
    """The decision and the words under it, from the last message whose first line is exactly a decision and the id."""
    for message in reversed(messages):
        first, _, rest = message.lstrip("\r\n").partition("\n")
        word, _, named = first.rstrip().partition(" ")
        if word in WORDS and named == transfer_id:
            return WORDS[word], rest.strip()
    return None
