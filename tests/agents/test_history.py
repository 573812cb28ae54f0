import json
import os
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff.agents import history, live, peers, profiles
from handoff.agents.account import account
from handoff.agents.events import Answer, Finished, Text
from handoff.errors import HandoffError
from tests.support.histories import SAVED, SavedClaude, SavedCodex
from tests.support.model import fail, hold, run, write_file
from tests.support.shell import write
from tests.support.wait import eventually

both = pytest.mark.parametrize("name", ["claude", "codex"])


def exchange(name, saved, marker="[mark]"):
    return history.exchange(history.find(profiles.get(name), saved.id), marker)


@both
async def test_a_real_conversation_is_listed_read_and_reached(name, agents, model, repo, start):
    agents.configure_codex('sandbox_mode = "read-only"')
    profile = profiles.get(name)
    model.on("edit", write_file(repo / "a.txt", "new\n"), "Edited.")
    model.on("test", run("touch b.txt; exit 3"), fail(429))
    model.on("ponder", pondering := hold())
    agent = await start(name)
    await agent.turn("edit 问候", answer=Answer())
    await agent.turn("test it", answer=Answer())

    [past] = await eventually(lambda: history.conversations(profile, str(repo)))
    assert (past.id, past.title, past.folder) == (agent.conversation, "edit 问候", str(repo))
    await eventually(lambda: [entry.kind for entry in history.entries(past)].count("end") == 2)
    *steps, last = history.entries(past)
    assert [(entry.kind, entry.text, entry.result) for entry in steps] == [
        ("request", "edit 问候", ""),
        ("edit", str(repo / "a.txt"), ""),
        ("answer", "Edited.", ""),
        ("end", "", ""),
        ("request", "test it", ""),
        ("command", "touch b.txt; exit 3", "exit 3"),
    ]
    assert last.kind == "end" and last.text

    await eventually(lambda: not live.open_conversations(profile)[past.id].busy)
    private = write(repo.parent, "private.txt", "words that nobody approved")
    await peers.send(profile, live.open_conversations(profile)[past.id], f"[mark]\nponder @{private}")
    await eventually(lambda: Text("Working. ") in agent.events and history.exchange(past, "[mark]"))
    await eventually(lambda: live.open_conversations(profile)[past.id].busy)
    assert not history.exchange(past, "[mark]").over
    assert "nobody approved" not in model.requests[-1].text
    pondering.release()
    await agent.first(Finished)
    await eventually(lambda: history.exchange(past, "[mark]").over)
    assert history.exchange(past, "[mark]").answers == ["Working. Done."]

    assert await account(profile) is None
    for process in agents.processes():
        process.kill()
    await eventually(lambda: not live.open_conversations(profile))


@both
def test_listing_is_newest_first_and_by_exact_folder(name, home, tmp_path):
    profile = profiles.get(name)
    here, lookalike = tmp_path / "my-项目", tmp_path / "my_项目"
    for at, (folder, title) in enumerate([(here, "old"), (lookalike, "other"), (here / "sub", "sub"), (here, "new")]):
        os.utime(SAVED[name](home, folder).turn(title).path, (at, at))
    assert [past.title for past in history.conversations(profile, str(here))] == ["new", "old"]
    assert [past.title for past in history.conversations(profile, limit=3)] == ["new", "sub", "other"]


def test_titles_are_masked_and_prefer_the_name_that_the_user_gave(home, repo):
    SavedClaude(home, repo).turn("first").append({"type": "custom-title", "customTitle": "Named"})
    thread = SavedCodex(home, repo).turn("first")
    write(home, ".codex/session_index.jsonl", json.dumps({"id": thread.id, "thread_name": "Named"}))
    for name in SAVED:
        SAVED[name](home, repo).turn(f"<handoff-brief>\nstate\n</handoff-brief>\n\nuse\nghp_{'a1' * 18}")
        assert {past.title for past in history.conversations(profiles.get(name))} == {"Named", "use [redacted]"}


def test_subagents_and_empty_conversations_are_not_listed(home, repo):
    SavedCodex(home, repo, source={"subagent": "review"}).turn("review")
    SavedClaude(home, repo).request("<command-name>/clear</command-name>")
    assert [history.conversations(profiles.get(name)) for name in ("claude", "codex", "gemini")] == [[], [], []]


def test_an_id_is_found_by_its_start_and_is_never_a_pattern(home, repo):
    saved, claude = SavedClaude(home, repo).turn("hi"), profiles.get("claude")
    assert history.find(claude, saved.id[:8].upper()).id == saved.id
    assert [history.find(claude, text) for text in ("*" * 8, "../../..", saved.id[:4], "")] == [None] * 4
    saved.path.with_name(f"{saved.id[:8]}-0000.jsonl").write_bytes(saved.path.read_bytes())
    with pytest.raises(HandoffError, match="several"):
        history.find(claude, saved.id[:8])


@both
def test_a_large_transcript_is_streamed(name, home, repo):
    saved = SAVED[name](home, repo).turn("first")
    for _ in range(100):
        saved.bulk(100_000)
    saved.turn("[mark]", "found")
    tracemalloc.start()
    try:
        assert exchange(name, saved).answers == ["found"]
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@both
def test_only_the_turn_that_answers_a_request_is_its_answer(name, home, repo):
    saved = SAVED[name](home, repo).turn("about [mark] in passing", "[mark]")
    assert exchange(name, saved) is None
    saved.turn("[mark]\nthe packet", "first").turn("> [mark]", "later").turn("[mark]", "pasted again")
    assert exchange(name, saved) == history.Exchange(["first"], over=True, error="", abandoned=False)


def test_a_rewound_turn_is_abandoned(home, repo):
    claude = SavedClaude(home, repo).turn("start")
    fork = claude.leaf
    claude.turn("[mark]", "yes").leaf = fork
    claude.turn("something else")
    codex = SavedCodex(home, repo).turn("start").turn("[mark]", "yes").turn("more")
    assert not exchange("codex", codex.event("thread_rolled_back", num_turns=1)).abandoned
    assert exchange("codex", codex.event("thread_rolled_back", num_turns=1)).abandoned
    assert exchange("claude", claude).abandoned


def test_reasoning_tool_output_and_later_blocks_do_not_begin_a_message(home, repo):
    saved = SavedClaude(home, repo).request("[mark]").tool("Bash", "[mark]\nyes", command="cat packet")
    saved.blocks({"type": "thinking", "thinking": "yes"}, *({"type": "text", "text": t} for t in ("It says:", "yes")))
    assert exchange("claude", saved).answers == ["It says:\nyes"]


KEYS = st.sampled_from(
    ["type", "uuid", "message", "content", "text", "payload", "item", "attachment", "prompt", "id", "input", "name"]
)
WORDS = st.sampled_from(["user", "assistant", "text", "tool_use", "tool_result", "event_msg", "queued_command", "Bash"])
VALUES = st.recursive(st.none() | st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@both
@given(junk=st.binary(max_size=40), value=VALUES)
def test_damaged_rows_are_skipped(name, home, repo, junk, value):
    saved = SAVED[name](home, repo).turn("first")
    saved.path.write_bytes(saved.path.read_bytes() + junk + b'{"type":"user","mess\n')
    saved.append(value).append({"type": "assistant", "uuid": "a", "message": {"content": [value]}})
    saved.append({"type": "attachment", "uuid": "b", "attachment": {"type": "queued_command", "prompt": value}})
    saved.append({"type": "event_msg", "payload": {"type": "item_completed", "item": value}})
    assert exchange(name, saved.turn("[mark]", "found")).answers == ["found"]
