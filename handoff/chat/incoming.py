"""Lark's events as requests."""

from handoff.chat.actions import Action
from handoff.chat.request import Address, Request, doc_scope, group_scope, private_scope
from handoff.lark.events import Click, Comment, Message


def from_message(message: Message, bot: str, require_mention: bool, now: float) -> Request | None:
    """None if it was not meant for the bot."""
    if not message.from_user:
        return None
    if message.private:
        scope = private_scope(message.sender)
    elif message.mentions_user(bot) or not (require_mention or "@_all" in message.raw_text):
        scope = f"topic:{message.chat_id}:{message.thread_id}" if message.thread_id else group_scope(message.chat_id)
    else:
        return None
    return Request(
        key=message.message_id,
        source="message",
        sender=message.sender,
        address=Address(scope, message.message_id),
        text=message.text(bot),
        chat=message.chat_id,
        sent_at=message.created,
        received_at=now,
        attachments=message.attachments,
        mentions={mention.name: mention.open_id for mention in message.mentions if mention.open_id != bot},
        parent=message.parent_id,
        topic_root=(message.root_id or message.message_id) if message.thread_id else "",
    )


def from_comment(comment: Comment, now: float) -> Request | None:
    """The event holds no text: that is fetched when the request's turn comes."""
    if not comment.mentioned:
        return None
    address = Address(doc_scope(comment.file_token), comment=comment)
    return Request(
        f"comment:{comment.id}", "comment", comment.sender, address, sent_at=comment.created, received_at=now
    )


def from_click(click: Click, action: Action, now: float) -> Request:
    """Lark does not say which topic a card is in. The action does, and a reply to the card stays there."""
    return Request(
        key=action.key,
        source="click",
        sender=click.sender,
        address=Address(action.scope, click.message_id),
        text=action.command,
        chat=click.chat_id,
        sent_at=now,
        received_at=now,
        form={
            name: list(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
            for name, value in click.form.items()
        },
        session=action.session,
        screen=action.screen,
    )
