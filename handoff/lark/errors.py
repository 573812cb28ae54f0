"""Lark's refusals, sorted by what a caller can do about them."""

from handoff.errors import HandoffError
from handoff.redact import mask


class LarkError(HandoffError):
    """`code` is Lark's own, or 0 if it gave none."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class Retryable(LarkError):
    """Trying later may work. The call may also have taken effect, so repeat it under the same idempotency key."""


class RateLimited(Retryable):
    """The call had no effect. `wait` is in seconds."""

    wait = 1.0


class TokenRejected(Retryable):
    """The client fetches another token and replays the call once."""


class Permanent(LarkError):
    """The same call will fail again until somebody changes something."""


class BadCredentials(Permanent):
    """The app or the webhook is not accepted."""


class QuotaExhausted(Permanent):
    """The tenant has used up its calls for the month."""


class ContentRefused(Permanent):
    """Too large, badly formed or stopped by a filter. Simpler content may pass."""


class Gone(Permanent):
    """The chat, topic, message or card can no longer be reached."""


class TooLarge(Permanent):
    """A file is over the limit."""


_INIT = "Run `handoff lark init`."
_WEBHOOK = "Run `handoff lark webhook`."
_KNOWN: tuple[tuple[type[LarkError], tuple[int, ...], str], ...] = (
    (RateLimited, (99991400, 230020, 11232), "Too many calls: wait a moment."),
    (TokenRejected, (99991661, 99991663, 99991664, 99991665), f"If it lasts, the app's secret has changed. {_INIT}"),
    (Retryable, (1, 1000040343, 200810, 230049), "Try again."),
    (BadCredentials, (10003, 10015, 514, 1000040344, 1000040345), f"The app's id or secret is wrong. {_INIT}"),
    (BadCredentials, (10014,), f"The app is disabled, or its secret is wrong. Enable it. {_INIT}"),
    (BadCredentials, (1000040351,), "The app belongs to the other brand. Run `handoff lark init` with `--domain`."),
    (BadCredentials, (19001,), f"The webhook does not exist. {_WEBHOOK}"),
    (BadCredentials, (19021,), f"The signing secret is wrong, or this computer's clock is an hour off. {_WEBHOOK}"),
    (Permanent, (19022,), "Add this computer's address to the bot's IP allowlist."),
    (Permanent, (19024,), "The bot requires a keyword. Add `handoff` to its keywords, or use signing instead."),
    (Permanent, (99991672,), "Add the scope in the developer console and publish a new version of the app."),
    (Permanent, (230013,), "Add the user to the app's availability in the developer console."),
    (Permanent, (232017,), "Only the group's owner can disband it."),
    (QuotaExhausted, (99991403,), "The tenant's monthly API quota is used up. Wait for the 1st, or upgrade the plan."),
    (Gone, (230002,), "Add the bot to that chat."),
    (Gone, (232009, 230019, 230011, 230110, 230031, 200750), "It was removed, or is too old to change."),
    (TooLarge, (234006, 234037), "Use a smaller file."),
    (ContentRefused, (230022, 230028), "The tenant's content filter stopped it. Reword it, or ask an administrator."),
    (ContentRefused, (230025, 230099, 200860, 300301, 300303, 300305, 11246, 11310, 9499), "Send less, or plain text."),
)


def refusal(code: int, said: str, status: int = 400, wait: str | None = None) -> LarkError:
    """The error for an answer with this code and HTTP status."""
    by_status: type[LarkError] = RateLimited if status == 429 else Retryable if status >= 500 else Permanent
    kind, advice = next(
        ((kind, advice) for kind, codes, advice in _KNOWN if code in codes),
        (by_status, "Look the code up in Lark's documentation." if by_status is Permanent else "Try again later."),
    )
    said = " ".join(mask(said).split())[:300].rstrip(".")
    error = kind(f"Lark answered {code or f'HTTP {status}'}{f' ({said})' if said else ''}. {advice}", code)
    if isinstance(error, RateLimited) and wait and wait.isdecimal():
        error.wait = min(max(float(wait), 1), 3600)
    return error
