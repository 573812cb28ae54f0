"""What a merge may need to know about a side besides its text. Most merges never ask, so it is looked up lazily."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property


class Side:
    def __init__(self, name: Callable[[], str | None], chunks: Callable[[], Iterable[bytes]] = tuple) -> None:
        self._name = name
        self._chunks = chunks

    @cached_property
    def name(self) -> str | None:
        """Its branch, where that can be told."""
        return self._name()

    def has_archived(self, words: str) -> bool:
        return words in self._archive

    @cached_property
    def _archive(self) -> str:
        return " ".join(b"\n".join(self._chunks()).decode(errors="replace").split())
