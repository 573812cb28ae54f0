"""What people call the fields and sections of their notes, in English and Chinese."""

from __future__ import annotations

from unicodedata import normalize

# Plain string tests, because compiling this much as patterns would cost each hook milliseconds.
_QUALIFIERS = (
    *("current ", "immediate ", "exact ", "main ", "primary ", "overall ", "recommended ", "suggested ", "known "),
    *("user ", "user's ", "hard ", "key ", "open ", "active ", "recent ", "remaining ", "project ", "important "),
    *("当前", "目前", "本轮", "用户", "主要", "立即", "关键", "重要", "已知", "近期", "项目", "总体", "硬性"),
)
_JOINERS = (" and ", " & ", " /", "/", ",", "与", "和", "及", "、")
_TAILS = (" for ", " (", "(", " - ", " — ", " – ", " as of ", " 20", "20", *_JOINERS)


def _vocabulary(names: dict[str, str]) -> dict[str, str]:
    return {name: key for key, spellings in names.items() for name in spellings.split(",")}


_FIELDS = _vocabulary(
    {
        "updated": "last updated,last update,updated,date,最后更新,最近更新,更新时间,更新日期,最后更新时间,日期",
        "agent": "last agent,agent,最后代理,最后 agent,上一位 agent",
        "branch": "branch,git branch,working branch,分支",
        "objective": "objective,goal,mission,current task,current focus,目标,任务目标,当前任务",
        "status": "status,current state,状态,进度,进展,现状",
        "next": "next,next action,next step,next task,next up,what's next,"
        "下一步,下一动作,下一步动作,下一步行动,下一步计划,下一步骤,下步计划,后续步骤,后续动作,接下来",
        "files": "active file,key file,relevant file,files in progress,活动入口,活动文件,活跃文件,相关文件,当前文件,"
        "关键文件",
        "blockers": "blocker,blocking issue,blocked,blocked by,blocked on,"
        "阻断,阻断项,阻塞,阻塞点,阻塞项,阻塞问题,阻碍,卡点",
        "questions": "question,开放问题,待确认,待确认问题,未决问题,待解决问题",
        "constraints": "constraint,guardrail,do not,invariant,technical invariant,约束,约束条件,限制,禁止事项,注意事项",
    }
)
_SECTIONS = _vocabulary(
    {
        "snapshot": "handoff snapshot,snapshot,current state,交接快照,接力快照,快照,当前状态",
        "workspace": "workspace map,workspace,repository map,工作区,工作区地图,仓库地图",
        "decisions": "decision log,decision,决策,决策记录,决策日志",
        "work-log": "work log,worklog,log,session log,progress log,handoff log,工作日志,工作记录,日志",
        "backlog": "task backlog,backlog,tasks,todo,to do,to-do,待办,待办事项,任务清单,任务列表",
        "validation": "validation history,validation,verification,验证,验证历史,验证记录",
        "risks": "risk,known issue,unknown,风险,未知,未知项,已知问题",
        "summary": "recovery summary,summary,恢复摘要,摘要",
        "pointer": "archived sections,已归档章节",
    }
)
_COLUMNS = _vocabulary(
    {
        "date": "date,when,time,timestamp,day,日期,时间",
        "subject": "command,check,test,decision,what,item,命令,检查,检查项,验证,验证项,项目,决策,决定",
        "result": "result,status,outcome,结果,状态,结论",
        "reason": "reason,rationale,why,原因,理由",
        "notes": "note,evidence,detail,comment,备注,说明,证据,依据",
    }
)
_NOTHING = {"", "-", "—", "none", "no", "nil", "nothing", "n/a", "na", "unknown", "tbd", "无", "暂无", "没有", "未知"}
_FILLERS = (
    *("currently", "known", "yet", "recorded", "identified", "so far", "for now", "at present", "blockers", "risks"),
    *("当前", "目前", "已知", "阻塞", "阻断", "风险"),
)
_SUPERSEDED = ("previous", "earlier", "historical", "superseded", "obsolete", "archived", "old ", "历史", "旧", "此前")
_HISTORY = (*_SUPERSEDED, "history", "completed", "done", "failed", "past ", "attempt", "已完成", "失败", "过往")


def plain(text: str) -> str:
    """Folded for comparing: one width, one case, single spaces."""
    return " ".join(normalize("NFKC", text).casefold().split())


def _bare(label: str) -> str:
    """Without emphasis, numbering, emoji or a closing colon."""
    label = plain(label.replace("*", "").replace("`", "").replace("_", " "))
    start = next((at for at, character in enumerate(label) if character.isalpha()), len(label))
    return label[start:].rstrip(" :.✅")


def _look_up(label: str, names: dict[str, str]) -> str | None:
    label = _bare(label[:120])
    label = label[: min((at for tail in _TAILS if (at := label.find(tail)) > 0), default=None)].strip()
    while True:
        if key := names.get(label) or names.get(label.removesuffix("s")):
            return key
        if not label.startswith(_QUALIFIERS):
            return None
        label = label.removeprefix(next(word for word in _QUALIFIERS if label.startswith(word))).lstrip()


def field_key(label: str) -> str | None:
    return _look_up(label, _FIELDS)


def section_kind(title: str) -> str | None:
    return _look_up(title, _SECTIONS)


def column_role(header: str) -> str | None:
    return _look_up(header, _COLUMNS)


def second_half(label: str) -> str | None:
    """What else a label like `Next Actions / Risks` names."""
    label = _bare(label).partition("(")[0]
    return next((label.partition(joiner)[2].strip() for joiner in _JOINERS if joiner in label), None)


def says_nothing(value: str) -> bool:
    """`none`, `No known blockers.`, `暂无`, `UNKNOWN`."""
    if len(value) > 40:
        return False
    value = plain(value).strip(" .。!*_`()")
    if value in _NOTHING:
        return True
    for filler in _FILLERS:
        value = value.replace(filler, "")
    return value.strip() in _NOTHING - {""}


def is_guidance(title: str) -> bool:
    """A section about how to keep the file, rather than about the project."""
    return plain(title).endswith(("guidelines", "guideline", "template", "指南", "填写说明", "模板", "规范"))


def is_superseded(title: str) -> bool:
    return _bare(title).startswith(_SUPERSEDED)


def is_history(title: str) -> bool:
    title = plain(title)
    return any(word in title for word in _HISTORY)


def is_chinese(text: str) -> bool:
    sample = text[:2000]
    return sum("一" <= character <= "鿿" for character in sample) * 20 > len(sample)
