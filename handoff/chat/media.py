"""Images and files from chat, saved where an agent can read them."""

import hashlib
import mimetypes
import os
import re
import shutil

from handoff import config
from handoff.chat import settings
from handoff.chat.texts import Refusal
from handoff.lark.client import Client
from handoff.lark.errors import TooLarge
from handoff.lark.events import Attachment

KEEP_SECONDS = 24 * 3600
MOST_FILES = 20


async def download(client: Client, attachments: tuple[Attachment, ...]) -> tuple[str, ...]:
    if len(attachments) > MOST_FILES:
        raise Refusal("too_many_files", count=MOST_FILES)
    return tuple([await _download(client, attachment) for attachment in dict.fromkeys(attachments)])


def safe_name(name: str) -> str:
    """Letters and digits of any script, and nothing that a path, a shell or an option parser reads."""
    stem, extension = os.path.splitext(re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", name)[-1]).strip("._-"))
    return (stem.encode()[:120].decode(errors="ignore") or "file") + extension[:16]


def sweep(now: float) -> None:
    folder = os.path.join(config.home(), "media")
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.stat(follow_symlinks=False).st_mtime < now - KEEP_SECONDS:
            shutil.rmtree(entry.path, ignore_errors=True)


async def _download(client: Client, attachment: Attachment) -> str:
    # A folder for each, as two files often have one name.
    folder = config.private_dir(
        "media", hashlib.sha256(f"{attachment.message_id} {attachment.key}".encode()).hexdigest()[:16]
    )
    os.utime(folder)
    path, most = os.path.join(folder, safe_name(attachment.name or attachment.kind)), settings.current().max_download_mb
    try:
        media_type = await client.download(attachment, path, most << 20)
    except TooLarge:
        raise Refusal("file_too_large", name=os.path.basename(path), megabytes=most) from None
    if attachment.name:
        return path
    # Agents tell an image by its extension, and Lark gives images no name.
    named = path + (mimetypes.guess_extension(media_type) or "")
    os.replace(path, named)
    return named
