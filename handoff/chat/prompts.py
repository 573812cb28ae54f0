"""An agent's approvals and questions as cards."""

import unicodedata

from handoff.agents.events import Prompt, Question
from handoff.chat import access, actions, asks, views
from handoff.chat.access import Role
from handoff.chat.asks import Ask
from handoff.chat.context import Chat, owners_chat
from handoff.chat.request import Address, id_of, kind_of
from handoff.chat.texts import hidden, one_line, t
from handoff.chat.views import View
from handoff.lark import cards, limits
from handoff.lark.cards import Element
from handoff.sessions.records import PromptClosed, Session

DETAIL_BYTES = 16_000
MOST_BUTTONS = 8
_EXTENSIONS = {"bash": "sh", "markdown": "md", "text": "txt"}


def subject(session: Session, prompt_id: str) -> str:
    return f"prompt:{session.id}:{prompt_id}"


def announce(chat: Chat, session: Session, prompt: Prompt, asked_from: Address | None) -> None:
    """The card goes where the turn was asked for, unless nobody there can answer it. Then it goes to the owner."""
    role = Role.ADMIN if prompt.kind == "approval" else Role.USER
    address = asked_from or next(iter(chat.audience(session)), None)
    if address is None or not _can_answer(address.scope, role):
        if asked_from and not asked_from.comment and not asks.on(subject(session, prompt.id)):
            chat.tell(asked_from, t("approval_forwarded"))
        address = owners_chat()
    if address:
        ask = Ask(
            prompt.kind, subject(session, prompt.id), address, role, _view(session, prompt), session.id, prompt.id
        )
        ask.questions = prompt.questions
        asks.put(chat, ask, _question_controls if prompt.questions else _approval_controls)


def retire(chat: Chat, session: Session, closed: PromptClosed) -> None:
    if (ask := asks.on(subject(session, closed.id))) is None:
        return
    answer = closed.answer
    if answer is None:
        asks.close(chat, ask.number, t("answered_locally" if session.mode == "terminal" else "withdrawn"))
    elif not answer.allow:
        words = t("denied" if ask.kind == "approval" else "dismissed")
        asks.close(chat, ask.number, one_line(f"{words} {answer.reason}", 300), closed.by, "red")
    else:
        chosen = " | ".join(", ".join(labels) for labels in answer.choices)
        words = t("answered", answer=one_line(chosen, 500)) if chosen else t("approved")
        asks.close(chat, ask.number, words, closed.by, "green")


def _can_answer(scope: str, role: Role) -> bool:
    return access.rank(id_of(scope)) >= role if kind_of(scope) == "user" else kind_of(scope) != "doc"


def _view(session: Session, prompt: Prompt) -> View:
    title = t(f"{prompt.kind}_title", agent=session.agent)
    view = View([], f"{title} · {prompt.title}" if prompt.title else title, "orange")
    view.summary = f"{title}: {one_line(prompt.detail or ' '.join(each.text for each in prompt.questions))}"
    if prompt.reason:
        view.elements.append(cards.text(limits.clip(hidden(prompt.reason), 2000)))
    questions = "\n\n".join(map(_listed, prompt.questions))
    if detail := hidden(_visible(prompt.detail)):
        room = DETAIL_BYTES // 4 if questions else DETAIL_BYTES
        if limits.size(views.code(detail)) > room:
            name = f"request.{_EXTENSIONS.get(prompt.language, prompt.language)}"
            view.files[name], detail = detail, limits.clip(detail, 2000)
            view.elements.append(cards.text(t("detail_attached", name=name)))
        view.elements.append(views.code(detail, prompt.language))
    if questions := hidden(questions):
        if limits.size(questions) > DETAIL_BYTES // 2:
            view.files["questions.txt"] = questions
        view.elements.append(cards.text(limits.clip(questions, DETAIL_BYTES // 2)))
    view.elements.append(cards.note(f"{session.name} · {session.folder}"))
    return view


def _visible(text: str) -> str:
    """What is approved must be what is seen, so control and direction marks are spelt out."""
    text = text.replace("\r\n", "\n")
    unseen = {mark for mark in set(text) if mark not in "\n\t" and unicodedata.category(mark) in ("Cc", "Cf")}
    return text.translate({ord(mark): mark.encode("unicode_escape").decode() for mark in unseen})


def _listed(question: Question) -> str:
    options = (" — ".join(filter(None, [option.label, option.description])) for option in question.options)
    return "\n".join([question.text, *(f"{number}. {option}" for number, option in enumerate(options, 1))])


def _approval_controls(ask: Ask) -> list[Element]:
    yes, no = f"/approve {ask.number}", f"/deny {ask.number}"
    buttons = cards.row(ask.button(t("approve"), yes, "primary"), ask.button(t("deny"), no, "danger"))
    return [buttons, cards.note(t("or_type", commands=f"{yes} · {no} {t('optional_reason')}"))]


def _question_controls(ask: Ask) -> list[Element]:
    command, elements, fields = f"/answer {ask.number}", [], []
    one_tap = (
        len(ask.questions) == 1 and not ask.questions[0].multiple and len(ask.questions[0].options) <= MOST_BUTTONS
    )
    for index, question in enumerate(ask.questions):
        options = {
            str(number): f"{number}. {one_line(each.label, 50)}" for number, each in enumerate(question.options, 1)
        }
        label = one_line(question.header or question.text, 50)
        if options and one_tap:
            elements.append(cards.row(*(ask.button(text, f"{command} {number}") for number, text in options.items())))
        elif options:
            fields.append(cards.select(f"choice{index}", options, label, multiple=question.multiple))
        if question.free_text:
            fields.append(cards.text_input(f"text{index}", t("own_answer", question=label) if options else label))
    if fields:
        value = actions.sign(command, ask.address.scope, session=ask.session, nonce=ask.nonce)
        elements.append(cards.form(fields, t("submit"), value))
    example = " | ".join("1,2" if each.multiple else "1" if each.options else t("some_text") for each in ask.questions)
    if ask.kind == "approval":  # A dialog that was read off a screen offers its own choices, and no other.
        return [*elements, cards.note(t("or_type", commands=f"{command} {example}"))]
    dismiss = ask.button(t("dismiss"), f"/cancel {ask.number}")
    return [*elements, dismiss, cards.note(t("or_type", commands=f"{command} {example} · /cancel {ask.number}"))]
