"""The card for one update, or the digest of several. Other people's words go only into plain-text elements."""

from collections.abc import Iterator

from handoff.lark import cards, limits
from handoff.lark.settings import Language
from handoff.notify.update import Commit, Summary, Update, commits_of

MOST_COMMITS = 25
_WORDS = {
    "objective": ("Objective", "目标"),
    "status": ("Status", "状态"),
    "next_actions": ("Next actions", "下一步"),
    "blockers": ("Blockers", "阻塞"),
    "check": ("Last check", "最近验证"),
    "problems": ("Problems in the notes", "笔记中的问题"),
    "changed": ("changed", "有更新"),
    "new": ("new", "新增"),
    "none": ("None", "无"),
    "more": ("… and {} more", "… 另有 {} 项"),
    "commit": ("New commit", "新提交"),
    "merge": ("Merge", "合并"),
    "amend": ("Amended commit", "已修订的提交"),
    "rebase": ("Rebased {} commit{s}", "已变基 {} 个提交"),
    "digest": ("{} commits", "{} 个提交"),
    "state": ("Handoff state", "交接状态"),
    "updated": ("Handoff updated", "交接状态已更新"),
    "blocked": ("blocked", "受阻"),
    "failing": ("check failing", "验证未通过"),
    "files": ("{} file{s}", "{} 个文件"),
    "open": ("View commit", "查看提交"),
    "detached": ("no branch", "无分支"),
    "no notes": ("No handoff notes", "没有交接笔记"),
    "test": ("This is where handoff will post.", "handoff 将把消息发到这里。"),
}


def word(language: Language, key: str, count: int = 0) -> str:
    return _WORDS[key][language == "zh"].format(count, s="" if count == 1 else "s")


def build(updates: list[Update], language: Language) -> cards.Card:
    """Within the webhook's limit, which is the lower. Long texts get less and less room until it is."""
    room = 1200
    while not limits.fits(card := _build(updates, language, room), limits.WEBHOOK_BYTES):
        room = room * 2 // 3
    return card


def greeting(language: Language) -> cards.Card:
    return cards.card([cards.text(word(language, "test"))], "handoff", colour="green")


def _build(updates: list[Update], language: Language, room: int) -> cards.Card:
    last, commits = updates[-1], commits_of(updates)
    state, before = last.state, updates[0].before
    if len(commits) == 1:
        what = word(language, commits[0].kind, commits[0].rebased)
    else:
        what = word(language, "digest" if commits else "updated" if before else "state", len(commits))
    blocked, failing = bool(state and state.blocked), bool(state and state.outcome == "failed")
    flags = [word(language, key) for key, raised in (("blocked", blocked), ("failing", failing)) if raised]
    elements = list(_commits(commits, language, room))
    if state:
        elements += [cards.rule()] * bool(elements) + list(_state(state, before, language, room))
    # The name is there for a bot that requires a keyword.
    elements.append(cards.note("handoff" if state else f"handoff · {word(language, 'no notes')}"))
    branch = last.branch or (word(language, "detached") if commits else "")
    return cards.card(
        elements,
        " · ".join(filter(None, [limits.clip(last.repository, 120), branch])),
        subtitle=" · ".join([what, *flags]),
        colour="red"
        if blocked
        else "orange"
        if failing
        else "green"
        if state and state.outcome == "passed"
        else "blue",
        summary=f"{last.repository}: {commits[-1].subject if commits else what}",
    )


def _commits(commits: list[Commit], language: Language, room: int) -> Iterator[cards.Element]:
    single = len(commits) == 1
    for commit in commits:
        kind = "" if single or commit.kind == "commit" else word(language, commit.kind, commit.rebased)
        size = f"{word(language, 'files', commit.files)} +{commit.added} −{commit.removed}"
        yield cards.text(limits.clip(commit.subject, room if single else room // 3) or "—")
        yield cards.note(" · ".join(filter(None, [commit.id[:8], kind, limits.clip(commit.author, room // 6), size])))
    if commits and commits[-1].url:
        yield cards.link_button(word(language, "open"), commits[-1].url)


def _state(state: Summary, before: Summary | None, language: Language, room: int) -> Iterator[cards.Element]:
    for name in ("objective", "status", "next_actions", "blockers", "check", "problems"):
        value, old = getattr(state, name), getattr(before or state, name)
        if not value and (value == old or name == "problems"):
            continue
        mark = f" <text_tag color='orange'>{word(language, 'changed')}</text_tag>" if value != old else ""
        yield cards.markdown(f"**{word(language, name)}**{mark}")
        text = limits.clip(value, room) if isinstance(value, str) else _items(value, old, language, room)
        yield cards.text(text or word(language, "none"))


def _items(items: tuple[str, ...], old: tuple[str, ...], language: Language, room: int) -> str:
    most, new = 8, f" [{word(language, 'new')}]"
    lines = [f"• {limits.clip(item, room // 2)}{'' if item in old else new}" for item in items[:most]]
    return "\n".join(lines + [word(language, "more", len(items) - most)] * (len(items) > most))


def as_text(card: cards.Card) -> str:
    """The card for a terminal."""
    header = card["header"]
    lines = [header["title"]["content"], f"{header['subtitle']['content']} ({header['template']})", ""]
    for element in card["body"]["elements"][:-1]:
        match element["tag"]:
            case "markdown":
                label, _, mark = element["content"].removeprefix("**").partition("**")
                lines.append(label + (mark and f" ({mark.partition('>')[2].partition('<')[0]})"))
            case "div":
                lines += (f"  {line}" for line in element["text"]["content"].split("\n"))
            case "button":
                lines.append(f"  {element['behaviors'][0]['default_url']}")
            case _:
                lines.append("")
    return "\n".join(lines).rstrip()
