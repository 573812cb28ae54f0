"""Which of a snapshot's fields are in force, when it holds stacked states, history or a whole single file."""

from __future__ import annotations

from bisect import bisect_left

from handoff.notes import dates, labels
from handoff.notes.fields import Field, find_fields
from handoff.notes.order import Order
from handoff.notes.outline import Section, sections
from handoff.notes.records import Document, Record


class Snapshot:
    """The fields that are in force, the foremost first, and the stacked states that a newer one has replaced."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.all_fields = find_fields(document.text, document.blocks)
        self.sections = self._own_sections()
        states = [section for section in self.sections if labels.section_kind(section.heading.title) == "snapshot"]
        self.superseded, self.problem = self._superseded(states)
        self.state = next((section for section in states if section not in self.superseded), None)
        # A file that is only a log keeps its state in its newest entry.
        entries = document.records("work-log") if document.single and self.state is None else []
        self.latest_entry = next(iter(Order(entries).newest_to_oldest()), None)
        self.fields = self._in_force()

    def within(self, span: Section | Record) -> list[Field]:
        first, after = (
            bisect_left(self.all_fields, at, key=lambda field: field.start) for at in (span.start, span.end)
        )
        return self.all_fields[first:after]

    def named(self, key: str) -> list[Field]:
        return [field for field in self.fields if field.key == key and not field.rival]

    def _own_sections(self) -> list[Section]:
        found = []
        for section in self.document.sections:
            # `## Handoff Snapshot` in a single file may have sections of its own.
            is_title = self.document.single and self.document.kind_of(section) == "snapshot"
            children = sections(section.blocks[1:]) if is_title else []
            opening = [block for block in section.blocks if not children or block.start < children[0].start]
            found += [Section(opening)] if not children or len(opening) > 1 else []
            found += children
        return found

    def _superseded(self, states: list[Section]) -> tuple[list[Section], str]:
        if len(states) < 2:
            return [], ""
        states = [section for section in states if self.within(section)]
        records = [Record(section.heading, section.end, self.date_of(section)) for section in states]
        order = Order(records)
        older = {record.start for group in order.groups[:-1] for record in group}
        problem = "" if len(older) >= len(states) - 1 else order.problem
        return [section for section in states if section.start in older], problem

    def date_of(self, section: Section) -> dates.Date | None:
        updated = (value for field in self.within(section) if field.key == "updated" for value in field.values)
        return dates.find_date(next(updated, "")) or dates.find_date(section.heading.title)

    def _in_force(self) -> list[Field]:
        document = self.document
        stale = [*self.superseded, *(part for part in self.sections if labels.is_superseded(part.heading.title))]
        if document.single:
            others = ("workspace", "decisions", "work-log", "validation", "backlog", "risks")
            stale += [section for section in document.sections if document.kind_of(section) in others]
        dropped = {field.start for section in stale for field in self.within(section)}
        fields = [field for field in self.all_fields if field.start not in dropped]
        foremost = {field.start for field in self.within(self.state)} if self.state else set()
        # Deep in a long document, `Status:` and `Goal:` describe some phase or ticket, not the work at hand.
        later = [part for part in self.sections[1:] if part is not self.state and self.within(part)]
        deep = {field.start for part in later for field in self.within(part)}
        # Under one of their subheadings, so does `Current status:`.
        topics = (each for part in later for each in sections(part.blocks[1:]) if _is_a_topic(each.heading.title))
        topical = {field.start for topic in topics for field in self.within(topic) if field.key == "status"}
        fields = [field for field in fields if field.start not in topical]
        own = {part.start for part in self.sections}
        fields = [field for field in fields if field.start not in deep or field.start in own or _speaks_of_now(field)]
        fields.sort(key=lambda field: field.start not in foremost)
        keys = {field.key for field in fields}
        latest = self.within(self.latest_entry) if self.latest_entry else []
        return fields + [field for field in latest if field.key not in keys]


def _is_a_topic(title: str) -> bool:
    return not labels.section_kind(title) and not labels.field_key(title)


def _speaks_of_now(field: Field) -> bool:
    words = ("current", "active", "last", "当前", "活动", "活跃", "最后")
    says_current = labels.plain(field.label).lstrip("*_ ").startswith(words)
    return says_current or field.key in ("next", "blockers", "questions", "constraints")
