from tests.support import load
from tests.support.wait import until


def test_redelivery_dropped_sockets_and_kills_lose_and_repeat_nothing(phone, daemon, repo):
    users, heard = load.use_echo_agent(repo, scopes=10)
    deliveries = load.storm(phone.lark, daemon.start(), users, messages=60, kills=2)
    counts = load.faults_of(phone.lark, deliveries, heard)
    assert (counts["lost"], counts["ran_twice"], counts["answered_twice"]) == (0, 0, 0)
    assert load.agents_alive(heard)
    daemon.kill()
    until(lambda: not load.agents_alive(heard), what="the agents to end with the daemon")
