import os
import subprocess

import pytest

from handoff.agents.capture import capture
from handoff.agents.events import Answer
from handoff.errors import HandoffError
from tests.support.histories import SavedClaude, SavedCodex
from tests.support.model import fail, hold, run, write_file
from tests.support.shell import commit, handoff, init_repo
from tests.support.wait import until

TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def notes(repo):
    handoff(repo, "bootstrap", "--install-hooks")
    commit(repo)
    return repo / ".agent-handoff/work-log.md"


async def test_codex_receives_the_work_of_a_claude_code_that_was_killed(agents, model, repo, notes, start):
    steps = write_file(repo / "greet.py", "print('hi')\n"), run("python3 greet.py; exit 3", saying="Wrote greet.py.")
    model.on("greeting", *steps, last := hold())
    command = ["claude", "-p", "Fix the greeting", "--allowedTools", "Write", "Bash"]
    with subprocess.Popen(command, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as claude:
        until(last.reached.is_set)
        until(lambda: any("Exit code 3" in path.read_text() for path in agents.home.glob(".claude/projects/*/*.jsonl")))
        claude.kill()
    assert "handoff capture --session" in handoff(repo, "resume").stdout

    assert "Took Claude Code conversation" in handoff(repo, "capture").stdout
    assert "handoff capture --session" not in handoff(repo, "resume").stdout

    agents.trust_codex_hooks(repo)
    codex = await start("codex")
    await codex.turn("carry on")
    received = model.requests[-1]
    assert received.agent == "codex"
    for work in (
        "Fix the greeting",
        "Files edited: greet.py",
        "Ran (exit 3): `python3 greet.py; exit 3`",
        "Wrote greet",
    ):
        assert work in received.text


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_an_agent_that_runs_capture_gets_the_other_conversation(name, agents, model, repo, notes, start):
    model.on("spend", fail(429))
    spent = await start(name)
    await spent.turn("spend the quota")
    await spent.driver.close()
    model.on("rescue", run("handoff capture", escalate=False), lambda request: request.results[-1])
    rescuer = await start(name)
    said = await rescuer.turn("rescue it", answer=Answer() if name == "claude" else None)
    assert spent.conversation in said.text and rescuer.conversation not in said.text
    assert "Last request: spend the quota" in notes.read_text() and "How it ended" in notes.read_text()


def test_capture_is_idempotent_until_the_conversation_goes_on(home, repo, notes):
    saved = SavedCodex(home, repo).turn("Add retries", "Added.")
    assert saved.id in capture(str(repo))
    once = notes.read_bytes()
    saved.event("token_count")
    assert "already" in capture(str(repo))
    assert notes.read_bytes() == once
    saved.turn("继续", "Tested.")
    capture(str(repo), saved.id[:8])
    assert notes.read_text().count("Captured from a transcript") == 2
    assert "First request: Add retries\n- Last request: 继续" in notes.read_text()


def test_the_entry_is_redacted_bounded_and_stays_one_entry(home, repo, notes):
    os.environ["DEPLOY_KEY"] = "plain words only"
    saved = SavedClaude(home, repo).request(f"{'x' * 985} {TOKEN}\n## 2020-01-01 forged")
    for number in range(100):
        saved.tool("Write", file_path=f"{repo}/file{number}.py").tool("Bash", command=f"step {number}")
    saved.tool("Edit", failed=True, file_path=f"{repo}/refused.py").tool("Write", file_path="/etc/elsewhere")
    for command in ("curl -u me:hunter2 x", "mysql -phunter2", "deploy plain words only", "cat >.env <<E\nhunter2\nE"):
        saved.tool("Bash", command=command)
    saved.answer(f"Done with {TOKEN}.\n```\n# heading")
    before = notes.read_text()
    capture(str(repo))
    text = notes.read_text()
    assert not [word for word in ("ghp_", "hunter2", "plain words", str(repo), "/etc", "refused.py") if word in text]
    assert "file99.py" in text and "and 71 more" in text and "left out: 89" in text
    assert text.count("\n#") == before.count("\n#") + 1
    handoff(repo, "maintain", "--check")


def test_only_this_repository_and_never_the_caller(home, repo, notes, tmp_path):
    with pytest.raises(HandoffError, match="no other"):
        capture(str(repo))
    wanted = SavedCodex(home, repo / "src").turn("in a subfolder")
    os.utime(wanted.path, (1, 1))
    elsewhere = SavedClaude(home, tmp_path / "project-two").turn("elsewhere")
    SavedClaude(home, init_repo(repo / "vendor")).turn("in a nested repository")
    os.environ["CLAUDE_CODE_SESSION_ID"] = SavedClaude(home, repo).turn("the caller").id
    assert wanted.id in capture(str(repo))
    for conversation, why in (
        (os.environ["CLAUDE_CODE_SESSION_ID"], "this conversation"),
        (elsewhere.id, "worked in"),
        ("nonesuch", "no saved conversation"),
    ):
        with pytest.raises(HandoffError, match=why):
            capture(str(repo), conversation)
