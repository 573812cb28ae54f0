"""The notes, git and the transfers as one HTML page that loads nothing."""

import itertools
import os
from dataclasses import dataclass
from datetime import datetime

import mistune
from markupsafe import Markup

from handoff import files, redact
from handoff.errors import HandoffError
from handoff.notes import limits, tree
from handoff.notes.brief import readable
from handoff.notes.facts import Facts
from handoff.notes.outline import lines_of
from handoff.notes.records import item_text
from handoff.notes.state import Entry, State
from handoff.render import render
from handoff.transfer import listing

MOST_ITEMS = 500
_MOST_CHARACTERS = 8000
_MOST_TRANSFERS = 100
_KINDS = {"work-log": "work", "validation": "check", "decisions": "decision"}
_IN_TIMELINE = ("Last validation", "Recent decisions", "Latest work")
_GENERATOR = '<meta name="generator" content="handoff">'


class _Inert(mistune.HTMLRenderer):
    """Tags stay text, a picture is its words, and only a link to the web is a link."""

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(text or "image", url)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, url, title) if url.lower().startswith(("https://", "http://")) else text


_markdown = mistune.create_markdown(renderer=_Inert(escape=True), plugins=["table", "strikethrough"])


@dataclass
class Moment:
    date: str
    kind: str
    outcome: str
    title: Markup
    body: Markup


def write(root: str, output: str | None, now: datetime) -> str:
    """The page's path. It replaces an earlier report and no other file."""
    page = build(tree.open_notes(root), now)
    path = output or files.cache_path(root, "report.html")
    if (old := files.read_bytes(path)) and _GENERATOR.encode() not in old[:1000]:
        raise HandoffError(f"{path} exists and is not a report, so it was left alone. Choose another --output.")
    files.write_atomic(path, page.encode(errors="replace"))
    return path


def build(notes: tree.Notes, now: datetime) -> str:
    facts = Facts(notes)
    timeline = _timeline(facts.state)
    return render(
        "report.html.j2",
        generator=Markup(_GENERATOR),
        name=readable(os.path.basename(notes.root)),
        now=now,
        blocked=facts.state.blocked,
        check=facts.state.last_check,
        drift=facts.drift,
        topics={topic.title: topic for topic in facts.topics() if topic.title not in _IN_TIMELINE},
        most=MOST_ITEMS,
        inline=_inline,
        gauges=limits.fullest(notes),
        single=notes.layout == "single",
        days=[(day, list(moments)) for day, moments in itertools.groupby(timeline, lambda moment: moment.date)],
        transfers=redact.mask_all(listing.for_repository(notes.root, _MOST_TRANSFERS)),
    )


def _timeline(state: State) -> list[Moment]:
    moments = [_moment(kind, entry) for kind in _KINDS for entry in state.entries(kind, MOST_ITEMS)]
    return sorted(moments, key=lambda moment: moment.date, reverse=True)


def _moment(kind: str, entry: Entry) -> Moment:
    outcome = entry.outcome if kind == "validation" else ""
    if entry.is_row:
        title, body = entry.subject, "\n\n".join(filter(None, [entry.detail, entry.notes]))
    else:
        first, *rest = lines_of(entry.source)
        title, body = item_text(first.lstrip("# ")).removeprefix(entry.date).lstrip(" :：-–—"), "".join(rest).strip()
        if not any(map(str.isalpha, title)) and body:  # Its heading holds only the date and time.
            first, *rest = lines_of(body)
            title, body = item_text(first.lstrip("# ")), "".join(rest)
    return Moment(entry.date, _KINDS[kind], outcome, _inline(title), _html(body))


def _html(text: str) -> Markup:
    # Masked before the cut, which could leave half a secret.
    shown = readable(text[: 2 * _MOST_CHARACTERS].replace("\r\n", "\n"))
    return Markup(_markdown(shown[:_MOST_CHARACTERS] + "…" * (len(shown) > _MOST_CHARACTERS)))


def _inline(line: str) -> Markup:
    html = _html(line).strip()
    return html[3:-4] if html.startswith("<p>") and html.endswith("</p>") and html.count("<p>") == 1 else html
