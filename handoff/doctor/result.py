"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    """`skip` is for a part that is not in use."""

    status: Literal["ok", "warn", "fail", "skip"]
    name: str
    detail: str
    fix: str = ""
