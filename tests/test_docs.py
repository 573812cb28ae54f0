"""The manual says what the product does."""

import dataclasses
import re

import pytest

from handoff.agents.profiles import Profile
from handoff.chat import settings as chat
from handoff.daemon import logs
from handoff.doctor.user import _SECTIONS
from scripts import write_references
from tests.support.shell import PROJECT

PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md"), *PROJECT.glob("skill/**/*.md")]


def test_the_references_are_current():
    for path, text in write_references.pages().items():
        assert path.read_text() == text, "run `python scripts/write_references.py`"


def test_every_setting_is_documented():
    shapes = [*_SECTIONS.values(), chat.Settings, logs.Settings]
    names = {field.name for shape in shapes for field in dataclasses.fields(shape)}
    names |= set(Profile.__struct_fields__) - {"name"}
    assert names <= set(re.findall(r"`(\w+)`", (PROJECT / "docs/settings.md").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_somewhere_and_commands_exist(page):
    text, reference = page.read_text(), (PROJECT / "docs/cli.md").read_text()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```|`[^`]*`", "", text))
    assert [link for link in links if not (page.parent / link).exists()] == []
    for name, rest in re.findall(r"(?m)(?:`|^(?=handoff \w+ -))handoff ([a-z]+)([^`\n#]*)", text):
        sections = "".join(part for part in reference.split("### ") if part.startswith(f"`handoff {name}"))
        options = re.findall(r"--[a-z][a-z-]+", rest.partition(" -- ")[0])
        assert name == "hook" or (sections and all(option in sections for option in options)), f"{name}{rest}"
