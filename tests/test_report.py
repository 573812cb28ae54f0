import html.parser

from handoff.notes import tree
from tests.support.notes import LAB_BLOCKER, lab, read
from tests.support.shell import commit, git, handoff, write

SECRET = "ghp_" + "a1B2c3D4e5" * 4
MARKUP = "<script>x()</script> <img src=a> ![b](http://127.0.0.1/b.png) [c](javascript:x()) **bold**"


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_has_the_state_drift_capacity_timeline_and_receipts(repo):
    commit(lab(repo))
    commit(repo, "Tune the reward", {"a.py": ""})
    transfer = handoff(repo, "transfer", "to", "inbox:workbuddy").stdout.partition(":")[0]
    handoff(repo, "transfer", "reply", transfer, "accept", "On it")
    commit(repo, "receipt")
    handoff(repo, "report")
    text = Page(repo / ".handoff-cache/report.html").text
    shown = (LAB_BLOCKER, "1 commit behind", "Tune the reward", "335 of 200 rows", "实验 3", "test_9.py", "第 7 种")
    assert all(words in text for words in (*shown, transfer, "self-reported receipt", "On it"))
    assert git(repo, "status", "--porcelain") == ""


def test_notes_stay_text_and_the_page_loads_nothing(repo):
    handoff(repo, "bootstrap")
    for command in (["update", "--objective"], ["log"], ["decide", "x", "--reason"], ["task", "add"]):
        handoff(repo, *command, MARKUP)
    write(repo, tree.PATHS["work-log"], read(repo, "work-log") + f"- {MARKUP} {SECRET}\n\n<iframe src=d></iframe>\n")
    handoff(repo, "report", "-o", "page.html")
    page = Page(repo / "page.html")
    assert not page.tags & {"script", "img", "iframe", "link"} and "strong" in page.tags
    assert set(page.addresses) == {"http://127.0.0.1/b.png"} and SECRET not in page.text
    assert page.text.count("<script>x()</script>") == 5


def test_it_replaces_an_earlier_report_and_no_other_file(repo):
    handoff(repo, "bootstrap")
    for _ in range(2):
        handoff(repo, "report", "-o", "page.html")
    assert "not a report" in handoff(repo, "report", "-o", tree.INDEX, code=1).stderr
