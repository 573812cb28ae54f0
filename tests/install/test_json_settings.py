import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.errors import HandoffError
from handoff.install.json_settings import child, edit_json
from handoff.install.plan import FileChange, Plan

VALUES = st.recursive(
    st.none() | st.integers(2, 5) | st.text('a ,:"}中', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc:"), inner, max_size=3),
    max_leaves=8,
)
SETTINGS = st.dictionaries(st.sampled_from("abcd"), VALUES, min_size=1)


def edited(text, change):
    plan = Plan("/nowhere", {"/nowhere/settings.json": FileChange("?", text)})
    edit_json(plan, "settings.json", change)
    return plan.read("settings.json")


def test_only_the_new_value_is_written_in_the_files_own_style():
    text = '\ufeff{\r\n\t"allow": ["a",  "\\u4e2d"],\r\n\t"n": 1.50\r\n}'
    assert edited(text, lambda settings: settings.update(new={"键": 1})) == (
        '\ufeff{\r\n\t"allow": ["a",  "\\u4e2d"],\r\n\t"n": 1.50,\r\n\t"new": {\r\n\t\t"键": 1\r\n\t}\r\n}'
    )


@given(SETTINGS, SETTINGS, st.sampled_from([None, 0, 4]))
def test_the_result_holds_exactly_the_new_settings(old, new, indent):
    def replace(settings):
        settings.clear()
        settings.update(new)

    assert json.loads(edited(json.dumps(old, indent=indent), replace)) == new


@given(SETTINGS, VALUES, st.sampled_from([None, 2, "\t"]))
def test_adding_and_removing_a_key_restores_the_bytes(old, value, indent):
    text = json.dumps(old, indent=indent)
    added = edited(text, lambda settings: settings.update(hooks=value))
    assert edited(added, lambda settings: settings.pop("hooks")) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"a": 1,\n"b"}', "settings.json:3"),
        ("[]", "must be a JSON object"),
        ('{"hooks": []}', '"hooks" must be an object'),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["syntax", "array", "type", "depth"],
)
def test_settings_that_cannot_be_read_are_refused(text, message):
    with pytest.raises(HandoffError, match=message):
        edited(text, lambda settings: child(settings, "hooks", dict, "settings.json"))
