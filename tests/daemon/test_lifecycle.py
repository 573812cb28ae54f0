"""`handoff daemon …`, as real processes."""

import json
import logging
import subprocess
from datetime import date

import psutil
import pytest

from handoff import control
from handoff.daemon import logs
from handoff.errors import HandoffError
from handoff.notify import lock
from tests.support.lark import APP_SECRET
from tests.support.model import hold
from tests.support.notifying import posting, senders
from tests.support.shell import HANDOFF, commit, git, handoff, init_repo, write
from tests.support.wait import until

pytestmark = pytest.mark.usefixtures("on_demand_daemon")


def test_one_instance_runs_without_lark_behind_a_private_socket(home):
    assert "not running" in handoff(home, "daemon", "status", code=1).stdout
    racing = [subprocess.Popen([HANDOFF, "daemon", "start"], stdout=subprocess.PIPE) for _ in range(4)]
    assert len({each.communicate()[0] for each in racing}) == 1 and not any(each.returncode for each in racing)
    assert "no app is set up" in handoff(home, "daemon", "status").stdout
    assert [(home / name).stat().st_mode & 0o777 for name in (".handoff", ".handoff/daemon.sock")] == [0o700, 0o600]
    assert "running already" in handoff(home, "daemon", "start", "--foreground", code=1).stderr
    with pytest.raises(HandoffError, match="does not understand"):
        control.call("nonesuch")

    first = control.status()["pid"]
    handoff(home, "daemon", "restart")
    psutil.Process(second := control.status()["pid"]).kill()
    until(lambda: not psutil.pid_exists(second) or psutil.Process(second).status() == "zombie")
    assert control.ensure_daemon()["pid"] not in (first, second)
    assert "has stopped" in handoff(home, "daemon", "stop").stdout and control.status() is None
    events = [json.loads(line)["event"] for line in handoff(home, "daemon", "logs").stdout.splitlines()]
    assert (events.count("started"), events.count("stopped")) == (3, 2)


def test_a_newer_command_replaces_the_daemon_in_place(daemon, monkeypatch):
    before = daemon.start() and control.status()
    assert control.ensure_daemon()["started"] == before["started"]
    monkeypatch.setattr(control, "__version__", "999.0.0")
    after = control.ensure_daemon()
    assert after["started"] > before["started"] and after["pid"] == before["pid"] == daemon.process.pid


def test_status_shows_the_true_connection_and_whom_it_refused(daemon, phone, home):
    daemon.start()
    phone.say("my private words", user="ou_stranger")
    phone.ask("/cd my private words")
    shown = handoff(home, "daemon", "status").stdout
    assert "Lark      connected" in shown and "user ou_stranger in chat oc_p2p_stranger" in shown
    phone.lark.go_down()
    until(lambda: "reconnecting" in handoff(home, "daemon", "status").stdout)
    logged = handoff(home, "daemon", "logs").stdout
    assert "refused" in logged and not any(words in logged for words in ("private words", APP_SECRET, "ticket"))


def test_it_sends_the_outbox_and_watches_only_where_asked(quick, daemon, tmp_path):
    watched, other = (posting(init_repo(tmp_path / name)) for name in ("watched", "other"))
    git(watched, "config", "handoff.watch", "true")
    daemon.start()
    for count, root in enumerate((other, watched), 1):
        commit(root, f"Work in {root.name}", {"a.py": ""})
        until(lambda count=count: len(quick.sent()) == count)
    until(lambda: not senders())  # Each commit starts one, which ends on finding the lock taken.
    assert lock.try_acquire() is None
    handoff(other, "update", "--blocker", "Unheard")
    attempts = iter(range(100))

    def posted_a_change():
        # The watch begins a moment after the commit that made the repository known.
        handoff(watched, "update", "--blocker", f"No disk {next(attempts)}")
        return quick.sent()[2:]

    assert "No disk" in until(posted_a_change)[0].text
    assert not any("Unheard" in each.text for each in quick.sent())


def test_logs_go_after_seven_days_and_hold_no_exception_text(home):
    for day in (1, 2, 3, 9):
        write(home, f".handoff/logs/2020-03-0{day}.jsonl", "")
    logs.prune(date(2020, 3, 9))
    assert [name[-8:-6] for name in control.log_files()] == ["02", "03", "09"]
    error = ValueError("what the user wrote")
    record = {"name": "httpx", "msg": "GET /?ticket=1", "levelname": "ERROR", "exc_info": (ValueError, error, None)}
    logs.DailyFile(echo=False).emit(logging.makeLogRecord(record))
    (line,) = control.recent_logs(1)
    assert "ValueError" in line and "wrote" not in line and "ticket" not in line


def test_a_newer_command_waits_for_the_turn_under_way(phone, agents, daemon, model, repo, monkeypatch):
    before = daemon.start() and control.status()
    phone.enter(repo)
    model.on("work", working := hold("Begun. ", "Over."))
    said = phone.say("work")
    until(working.reached.is_set)
    monkeypatch.setattr(control, "__version__", "999.0.0")
    assert control.ensure_daemon()["started"] == before["started"] and control.status()["upgrade_pending"]
    working.release()
    assert not control.successor(before)["upgrade_pending"]
    phone.reply_to(said, "Over.", "Done")
