"""Notes of any size in the shapes that people write, and ways to compare two states of them."""

from collections import Counter
from datetime import date, timedelta

from handoff.notes import tree
from tests.support.diary import bootstrap
from tests.support.shell import FIXTURES, write

LAB_OBJECTIVE = "把课程压缩到 `2000` 轮以内，再启动新的训练。"
LAB_BLOCKER = "并行训练时显存不足，峰值尚未测量。"
_LAST_DAY = date(2026, 7, 14)


def case(name):
    return (FIXTURES / "cases" / f"{name}.md").read_text()


def read(root, kind):
    return (root / tree.PATHS[kind]).read_bytes().decode()


def archived(root):
    return "".join(path.read_bytes().decode() for path in sorted((root / tree.ARCHIVE_FOLDER).glob("*.md")))


def contents(root):
    """Every file's bytes, apart from git's and the cache's."""
    paths = (path for path in root.rglob("*") if path.is_file())
    return {
        str(path.relative_to(root)): path.read_bytes()
        for path in paths
        if path.relative_to(root).parts[0] not in (".git", ".handoff-cache")
    }


def note_lines(root):
    texts = ((root / path).read_bytes().removeprefix(b"\xef\xbb\xbf") for path in tree.note_paths(str(root)))
    return Counter(line for text in texts for line in text.splitlines() if line.strip())


def _day(number, per_day):
    return _LAST_DAY - timedelta(days=number // per_day)


def work_log(count):
    """Newest first, sixteen a day."""
    point = "- 修改 `src/task_{0}.py`：调整第 {0} 组奖励权重，并在小规模环境里重新验证，结果写入 logs/run_{0}.json。\n"
    entries = (f"\n## {_day(n, 16)} 实验 {n}\n\n{point.format(n) * 8}" for n in range(count))
    return "# Current Work Log\n" + "".join(entries)


def validation(count):
    """Newest first, with blank lines inside the table."""
    note = "64 个环境，第 {0} 组参数；没有出现 NaN，曲线与上一次一致，日志已经保存。"
    rows = (
        f"| {_day(n, 45)} | `pytest tests/test_{n}.py -q` | passed | {note.format(n)} |\n" + "\n" * (n % 40 == 39)
        for n in range(count)
    )
    return "# Validation History\n\n| Date | Command/Check | Result | Notes |\n| --- | --- | --- | --- |\n" + "".join(
        rows
    )


def backlog(finished, still_open=20):
    items = [f"- [ ] 待办 {n}：补上导出脚本的测试\n" for n in range(still_open)]
    items += [f"- [x] Finished item {n}: moved the sampler behind the new interface\n" for n in range(finished)]
    return "# Task Backlog\n\n" + "".join(items)


def lab(root, scale=1):
    """A long project's notes: Chinese, newest first, over most limits, and with `risks.md` just over its own."""
    bootstrap(root)
    state = (
        "# Handoff Snapshot\n\n## Current State\n\n- Last updated: 2026-07-14\n- Last agent: Codex\n"
        f"- Current objective: {LAB_OBJECTIVE}\n- Current status: 聚焦测试全部通过。\n- Immediate next actions:\n"
        + "".join(f"  - 第 {n} 步：评估检查点 {n}00，再决定是否继续。\n" for n in range(1, 7))
        + "- Active files:\n"
        + "".join(f"  - `src/task_{n}.py`\n" for n in range(18))
    )
    finding = "- 第 {0} 次诊断：高度曲线在 1500 轮之后趋于平稳，摆动来自观测延迟，而不是奖励。\n"
    history = "".join(f"\n## {_day(n, 4)} 诊断 {n}\n\n{finding.format(n) * 9}" for n in range(21 * scale))
    risk = "- 风险 {0}：仿真与真机的摩擦系数不一致，策略迁移之后可能出现抖动；在真机上复测之前，"
    risk += "不要把它当作已经解决的问题。还需要记录温度、电压和负载，才能排除硬件差异，并与上一批数据对照。\n"
    decision = "| {0} | 采用第 {1} 种采样方式 | 它的方差最小，而且不改变对外接口；"
    decision += "其余方案都需要重写数据管线。 | docs/{1}.md |\n"
    texts = {
        "snapshot": state + history,
        "work-log": work_log(92 * scale),
        "validation": validation(335 * scale),
        "backlog": backlog(250 * scale),
        "risks": f"# Risks\n\n## Current Blockers\n\n- {LAB_BLOCKER}\n\n## Current Risks\n\n"
        + "".join(map(risk.format, range(126 * scale))),
        "decisions": "# Decision Log\n\n| Date | Decision | Reason | Evidence |\n| --- | --- | --- | --- |\n"
        + "".join(decision.format(_day(n, 13), n) for n in range(240 * scale)),
    }
    for kind, text in texts.items():
        write(root, tree.PATHS[kind], text)
    for number in range(18):
        write(root, f"src/task_{number}.py", "pass\n")
    return root
