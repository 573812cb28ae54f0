"""Images and diffs, in the forms that several agents need."""

import base64
import difflib
from collections.abc import Iterator

from handoff.agents.events import Message

# The model APIs refuse an image of over 5 MB in base64. A larger one is still named by its path.
MAX_IMAGE_BYTES = 3_750_000


def images(message: Message) -> Iterator[tuple[str, str, str]]:
    """Path, media type and base64 of each attachment that a model can look at."""
    for path in message.attachments:
        with open(path, "rb") as file:
            data = file.read(MAX_IMAGE_BYTES + 1)
        if len(data) <= MAX_IMAGE_BYTES and (kind := _image_kind(data)):
            yield path, f"image/{kind}", base64.b64encode(data).decode()


def _image_kind(data: bytes) -> str | None:
    # By content, because the APIs refuse an image whose declared type is wrong.
    signatures = {"png": (0, b"\x89PNG"), "jpeg": (0, b"\xff\xd8\xff"), "gif": (0, b"GIF8"), "webp": (8, b"WEBP")}
    return next((kind for kind, (at, signature) in signatures.items() if data.startswith(signature, at)), None)


def diff(path: str, old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    if len(before) * len(after) > 1_000_000:  # Matching lines is quadratic at worst.
        lines = [f"-{line}" for line in before] + [f"+{line}" for line in after]
    else:
        lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return "\n".join([f"--- {path}", f"+++ {path}", *lines])
