"""The socket's frames, in the SDK's own protobuf type."""

import base64
import time
from typing import Any

from lark_channel.ws.pb.pbbp2_pb2 import Frame

from handoff.lark.limits import compact

_CONTROL = 0
_MOST_PARTS = 1000
_PART_SECONDS = 60


def ping(service: int) -> bytes:
    frame = Frame(SeqID=0, LogID=0, service=service, method=_CONTROL)
    frame.headers.add(key="type", value="ping")
    return bytes(frame.SerializeToString())


def acknowledgement(frame: Any, code: int, answer: object = None) -> bytes:
    data = {"data": base64.b64encode(compact(answer).encode(errors="replace")).decode()} if answer else {}
    frame.payload = compact({"code": code, **data}).encode()
    return bytes(frame.SerializeToString())


class Reader:
    """Joins the parts of an event, which may arrive in any order."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[float, dict[int, bytes]]] = {}

    def read(self, data: bytes) -> Any:
        """The frame of a whole event, or None."""
        frame = Frame.FromString(data)
        if frame.method == _CONTROL:
            return None
        headers = {header.key: header.value for header in frame.headers}
        count, index = int(headers.get("sum", 1)), int(headers.get("seq", 0))
        if count <= 1:
            return frame
        if not 0 <= index < count <= _MOST_PARTS:
            return None
        now = time.monotonic()
        self._parts = {key: entry for key, entry in self._parts.items() if entry[0] > now - _PART_SECONDS}
        _, parts = self._parts.setdefault(headers["message_id"], (now, {}))
        parts[index] = frame.payload
        if len(parts) < count:
            return None
        del self._parts[headers["message_id"]]
        frame.payload = b"".join(parts[index] for index in range(count))
        return frame
