"""The one table of chat commands. The parser, the access check, /help and docs/chat.md all read it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from handoff.chat import syntax, views
from handoff.chat.access import Role
from handoff.chat.commands import (
    answering,
    configure,
    conversations,
    documents,
    groups,
    places,
    runs,
    service,
    shell,
    status,
    terminal,
    transfer,
)
from handoff.chat.context import Call, Reply
from handoff.chat.texts import t
from handoff.chat.views import View
from handoff.lark import cards, markdown

USER, ADMIN, OWNER = Role.USER, Role.ADMIN, Role.OWNER


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str  # Required unless it begins with a bracket.
    role: Role
    handler: Callable[[Call], Awaitable[Reply]]
    aliases: tuple[str, ...] = ()
    repeatable: bool = False  # Running it late, or again after a crash, does no harm.
    slow: bool = False  # The scope's next message does not wait for it.
    secret: bool = False  # Its argument is never shown.

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.arguments}".strip()

    @property
    def help_key(self) -> str:
        return f"help_{self.handler.__name__.strip('_')}"

    def takes(self, argument: str) -> bool:
        return self.arguments.startswith("[") or bool(argument) == bool(self.arguments)


async def show_help(call: Call) -> Reply:
    elements = []
    for group, commands in GROUPS.items():
        allowed = [each for each in commands if each.role <= call.role]
        if lines := [f"`{each.usage}` {markdown.escape(t(each.help_key))}" for each in allowed]:
            elements.append(cards.markdown("\n".join([f"**{t(f'group_{group}')}**", *lines])))
    shortcuts = [name for name in ("status", "sessions", "runs", "ws list") if _NAMES[name][0].role <= call.role]
    buttons = cards.row(*(views.button(f"/{name}", f"/{name}", call.scope) for name in shortcuts))
    return View([*elements, cards.note(t("help_footer")), buttons], t("help_title"))


GROUPS = {
    "conversation": (
        Command("help", "", USER, show_help, repeatable=True),
        Command("status", "", USER, status.show_status, repeatable=True),
        Command("new", "", USER, conversations.start_afresh, aliases=("reset", "clear")),
        Command("resume", "[N]", ADMIN, conversations.resume),
        Command("stop", "[RUN]", USER, runs.stop),
        Command("runs", "[RUN]", USER, runs.list_runs, repeatable=True),
        Command("retry", "[RUN]", USER, runs.retry),
        Command("timeout", "[MINUTES|off|default]", ADMIN, conversations.set_timeout),
        Command("handoff", "", USER, status.show_brief, repeatable=True),
        Command("handoff", "TARGET [GOAL]", ADMIN, transfer.hand_over),
        Command("handoff answer", "ID TEXT", ADMIN, transfer.supplement),
        Command("handoff close", "[ID]", ADMIN, transfer.close_transfer),
    ),
    "answers": (
        Command("approve", "[N]", ADMIN, answering.approve, repeatable=True),
        Command("deny", "[N] [REASON]", ADMIN, answering.deny, repeatable=True),
        Command("answer", "N ANSWER", USER, answering.answer, repeatable=True),
        Command("confirm", "[N]", USER, answering.confirm, repeatable=True),
        Command("cancel", "[N]", USER, answering.cancel, repeatable=True),
    ),
    "sessions": (
        Command("sessions", "", ADMIN, conversations.list_sessions, repeatable=True),
        Command("use", "NAME", ADMIN, conversations.use),
        Command("close", "[NAME]", ADMIN, conversations.close),
        Command("backend", "[NAME|default]", ADMIN, places.backend),
        Command("cd", "PATH", ADMIN, places.change_folder),
        Command("ws list", "", ADMIN, places.list_workspaces, aliases=("ws",), repeatable=True),
        Command("ws save", "NAME", ADMIN, places.save_workspace),
        Command("ws use", "NAME", ADMIN, places.use_workspace),
        Command("ws remove", "NAME", ADMIN, places.remove_workspace),
        Command("new chat", "[NAME]", ADMIN, groups.new_chat),
        Command("new worktree", "NAME [BACKEND]", ADMIN, groups.new_worktree),
        Command("worktree remove", "[--force]", ADMIN, groups.remove_worktree),
        Command("doc bind", "URL [BACKEND|default] [CONVERSATION]", ADMIN, documents.bind_document),
        Command("doc status", "URL", ADMIN, documents.show_document, repeatable=True),
        Command("doc clear", "URL", ADMIN, documents.clear_document),
    ),
    "terminal": (
        Command("tail", "[20-300]", USER, terminal.tail, repeatable=True),
        Command("manual", "[off]", ADMIN, terminal.manual, repeatable=True),
        Command("key", "KEY", ADMIN, terminal.press_key),
        Command("type", "TEXT", ADMIN, terminal.type_text),
        Command("submit", "TEXT", ADMIN, terminal.submit_text),
    ),
    "service": (
        Command("config", "[NAME VALUE]", ADMIN, configure.configure),
        Command("account", "", ADMIN, configure.show_account, repeatable=True),
        Command("account change", "[APP_ID SECRET [feishu|lark]]", OWNER, configure.change_account, secret=True),
        Command("attach", "CODE", ADMIN, configure.attach, repeatable=True),
        Command("detach", "", ADMIN, configure.detach),
        Command("doctor setup", "", ADMIN, service.check_setup, repeatable=True, slow=True),
        Command("doctor", "[TEXT]", ADMIN, service.diagnose),
        Command("workers", "", ADMIN, service.list_workers, aliases=("doctor workers",), repeatable=True),
        Command("shell", "COMMAND", ADMIN, shell.run_shell, slow=True),
        Command("ps", "", ADMIN, service.show_daemon, repeatable=True),
        Command("reconnect", "", ADMIN, service.reconnect),
        Command("exit", "[PID]", ADMIN, service.stop_daemon),
    ),
}
COMMANDS = [command for commands in GROUPS.values() for command in commands]
_NAMES: dict[str, list[Command]] = {}
for _command in COMMANDS:
    for _name in (_command.name, *_command.aliases):
        _NAMES.setdefault(_name, []).append(_command)


def find(text: str) -> tuple[Command, str] | None:
    """The command and its argument as it was typed. None if the text is for the agent."""
    if not syntax.is_slash(text):
        return None
    first, rest = syntax.first_word(text)
    second, after = syntax.first_word(rest)
    name = syntax.fold(first)[1:]
    for spelling, argument in ((f"{name} {syntax.fold(second)}", after), (name, rest)):
        if forms := _NAMES.get(spelling):
            return next((form for form in forms if form.takes(argument)), forms[0]), argument
    # Half a command is ours to explain, and not the agent's to guess at.
    family = [command for command in COMMANDS if command.name.startswith(f"{name} ")]
    return (Command(name, "[…]", family[0].role, _explain, repeatable=True), rest) if family else None


def usage(text: str) -> str:
    """How every command that begins like this one is written."""
    word = syntax.fold(syntax.first_word(text)[0])[1:]
    family = [each for each in COMMANDS if word in (name.split()[0] for name in (each.name, *each.aliases))]
    return t("usage", usage="\n".join(f"{each.usage}  {t(each.help_key)}" for each in family))


async def _explain(call: Call) -> Reply:
    return usage(call.request.text)
