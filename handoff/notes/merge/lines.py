"""Git's own merge by lines, for whatever is not a matter of records. It also writes every conflict marker."""

from __future__ import annotations

import os

from handoff import git


def pick(base: str | None, ours: str, theirs: str) -> str | None:
    """The outcome if at most one side made a change of its own."""
    return ours if theirs in (ours, base) else theirs if ours == base else None


def merge_lines(
    base: bytes, ours: bytes, theirs: bytes, names: tuple[str, str], marker_size: int
) -> tuple[bytes, bool]:
    """The merged text, and whether it is free of conflicts."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        arguments = [f"--marker-size={marker_size}", "-L", names[0], "-L", "base", "-L", names[1]]
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            arguments.append(os.path.join(folder, name))
            with open(arguments[-1], "wb") as file:
                file.write(data)
        code, merged, _ = git.Call(".", "merge-file", "--stdout", *arguments).result()
    # Above 127 is a refusal, as for a binary file. Git then keeps our side and reports a conflict.
    return (merged if 0 <= code < 128 else ours), code == 0
