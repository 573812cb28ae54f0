import json

from handoff.lark import settings
from tests.support.lark import APP_ID
from tests.support.notes import contents
from tests.support.shell import git, handoff, write


def found(root, code=0):
    results = json.loads(handoff(root, "doctor", "--json", code=code).stdout)
    return {each["name"]: (each["status"], f"{each['detail']} {each['fix']}") for each in results}


def test_a_sound_repository_passes_and_nothing_changes(repo, home):
    assert "handoff bootstrap" in found(repo)["Notes"][1]
    handoff(repo, "bootstrap", "--install-hooks")
    before = contents(repo)
    assert {status for status, _ in found(repo).values()} == {"ok", "skip"}
    assert contents(repo) == before and not list(home.iterdir())


def test_each_fault_comes_with_its_fix(repo, home, lark):
    handoff(repo, "bootstrap", "--install-hooks")
    git(repo, "config", "--unset", "merge.handoff.driver")
    git(repo, "config", "handoff.notify", "true")
    git(repo, "config", "handoff.destination", "nowhere")
    write(repo, ".agent-handoff/risks.md", "<<<<<<< HEAD\n")
    settings.store_app(APP_ID, "no-longer-right", lark.url, "ou_owner")
    (home / ".handoff/secrets.yaml").chmod(0o644)
    with (home / ".handoff/settings.yaml").open("a") as file:
        file.write("chat:\n  shel: true\n")
    results = found(repo, code=2)
    for name, words in {
        "Notes": "risks.md:1",
        "merge driver": "handoff hooks install",
        "Commit cards": "--to NAME",
        "Settings": "unknown setting `shel`",
        "Secrets": "chmod 600",
        "Lark app": "handoff lark init",
        "Daemon": "handoff daemon start",
    }.items():
        assert results[name][0] in ("warn", "fail") and words in results[name][1]
    assert "no-longer-right" not in str(results)
