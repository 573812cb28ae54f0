"""Which paths an `Active files` entry names."""

from __future__ import annotations

import os
import re


def paths_in(items: list[str]) -> list[str]:
    """Paths inside the repository. Patterns, URLs, absolute paths and prose name nothing that can be checked."""
    found = []
    for item in items:
        spans = item.split("`")[1::2]
        if spans:
            # The first span is the file; later ones may be functions or flags in a remark about it.
            words = spans[:1] + [span for span in spans[1:] if " " not in span and "/" in span.strip("/")]
        else:
            parts = (part.split() for part in re.split("[,，、;；]", item.rpartition("](")[2]))
            words = [part[0].rstrip(".。:：)") for part in parts if part and ("/" in part[0] or "." in part[0][:-1])]
        for word in words:
            path = word.replace("\\", "/").partition("#")[0].removeprefix("./")
            if path[1:2] == ":" or "://" in path:
                continue
            path = path.partition(":")[0].rstrip("/")
            if path and path[0] not in "/~$-" and ".." not in path and not any(mark in path for mark in "*?{<…\0"):
                found.append(path)
    return list(dict.fromkeys(found))


def missing(root: str, paths: list[str]) -> list[str]:
    return [path for path in paths if not os.path.lexists(os.path.join(root, path))]
