"""The daemon's log: JSON lines, a file a day. It holds ids and states, and never what anybody wrote."""

import contextlib
import json
import logging
import os
import sys
import traceback
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from handoff import config, control
from handoff.redact import mask

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


@dataclass
class Settings:
    log_days: Annotated[int, Meta(ge=1, le=3650)] = 7


class DailyFile(logging.Handler):
    def __init__(self, echo: bool) -> None:
        super().__init__()
        self._echo = echo
        self._secrets = config.secret_values()

    def emit(self, record: logging.LogRecord) -> None:
        moment = datetime.fromtimestamp(record.created).astimezone()
        fields = {name: self._masked(value) for name, value in _fields(record).items()}
        line = json.dumps({"time": moment.isoformat(timespec="milliseconds"), **fields}, ensure_ascii=False)
        # A full disk is no reason for whatever logs to fail.
        with contextlib.suppress(OSError):
            path = os.path.join(control.log_folder(), f"{moment.date()}.jsonl")
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(line.encode(errors="replace") + b"\n")
            if self._echo:
                print(line, file=sys.stderr)

    def _masked(self, value: object) -> object:
        return value if isinstance(value, int | float | None) else mask(str(value), self._secrets)


def configure(echo: bool) -> None:
    config.private_dir("logs")
    logging.basicConfig(level=logging.WARNING, handlers=[DailyFile(echo)], force=True)
    logging.getLogger("handoff").setLevel(logging.INFO)


def prune(today: date) -> None:
    oldest = today - timedelta(days=config.section("daemon", Settings).log_days)
    for path in control.log_files():
        if os.path.basename(path) < str(oldest):
            os.unlink(path)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields: dict[str, object] = {"level": record.levelname.lower(), "part": record.name.removeprefix("handoff.")}
    if record.name.partition(".")[0] == "handoff":
        fields["event"] = record.getMessage()
        fields |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
    else:  # A library's words, like an exception's, may quote a message or a URL with its ticket.
        fields["event"] = f"logged at {record.filename}:{record.lineno}"
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.extract_tb(error.__traceback__)[-8:]
        fields["error"] = type(error).__name__ + (f": {error.strerror}" if isinstance(error, OSError) else "")
        fields["where"] = " < ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames[::-1])
    return fields
