"""One job from start to end, by the README: adopt, branch, merge, card, approve, transfer, recover."""

from tests.support.bridge import daemon, phone  # noqa: F401  (fixtures)
from tests.support.model import run as command
from tests.support.notes import LAB_BLOCKER, LAB_OBJECTIVE, lab, note_lines
from tests.support.shell import commit, git, handoff, run
from tests.support.transfers import PACKET, PROCEED, answers

AGENTS = {"claude": ["claude", "-p", "--allowedTools=Bash"], "codex": ["codex", "exec", "-s", "workspace-write"]}


def test_a_long_project_is_adopted_shared_and_handed_on(repo, agents, model, phone, daemon, tmp_path):  # noqa: F811
    written = note_lines(lab(repo))
    handoff(repo, "bootstrap", "--install-hooks")
    unresolved = handoff(repo, "maintain", "--compact-if-needed", code=2).stdout
    assert "risks.md" in unresolved and written <= note_lines(repo)
    commit(repo, "Adopt handoff")
    agents.trust_codex_hooks(repo)

    for name, program in AGENTS.items():
        git(repo, "switch", "-qc", name, "main")
        record = f"handoff log 'work by {name}' && handoff update --add --blocker 'blocker of {name}'"
        model.on(f"task for {name}", command(f"touch {name}.py && handoff verify -- true && {record}", escalate=False))
        run(repo, *program, f"task for {name}")
        assert LAB_OBJECTIVE in model.wait_for(f"task for {name}").text
        commit(repo, f"Work by {name}")

    handoff(repo, "hooks", "install", "--notify")
    git(repo, "merge", "-m", "Merge both", "claude")
    card = phone.see("Merge both", "blocker of claude", "blocker of codex", LAB_BLOCKER)

    daemon.start()
    model.on("ship it", command("touch shipped"), "Shipped.")
    phone.say("ship it", reply_to=card.id)
    phone.press(phone.see("Start agents in this folder?"), "Trust and run")
    phone.press(phone.see("asks for approval", "touch shipped"), "Approve")
    phone.see("Shipped.", "Done")
    assert (repo / "shipped").exists()

    model.on(PACKET, answers("ACCEPT", "I have it."))
    assert "accepted (verified)" in handoff(repo, "transfer", "to", "codex").stdout
    model.wait_for(PROCEED)
    commit(repo, "Hand over")

    git(tmp_path, "clone", "-q", repo, "second")
    brief = handoff(tmp_path / "second", "resume").stdout
    assert all(words in brief for words in (LAB_OBJECTIVE, "blocker of claude", "blocker of codex", "I have it."))
    assert handoff(tmp_path / "second", "search", "work by").stdout.count("work by") == 2
