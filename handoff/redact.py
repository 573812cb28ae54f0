"""Finding and masking secrets. Light: a pattern is compiled only when the text holds its telltale."""

from __future__ import annotations

import re

MASK = "[redacted]"
_EDGE = r"(?<![A-Za-z0-9])"
_NAMES = "password|passwd|secret|token|api[_-]?key|access[_-]?key|secret[_-]?key|private[_-]?key|密码|密钥|口令|令牌"

# Kind, lower-case telltales, pattern. The secret is the group `s`. Repeats are bounded or possessive, to stay linear.
_RULES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (
        "private key",
        ("private key",),
        r"(?P<s>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\s|\\n|<br>|[>|])*+(?:[A-Za-z0-9+/=]{16,}+|[\w-]{1,20}: \S++))++"
        r"(?:[^-]{0,40}-----END [A-Z ]{0,40}-----)?)",
    ),
    ("AWS key", ("akia", "asia"), _EDGE + r"(?P<s>A[KS]IA[0-9A-Z]{16})(?![A-Za-z0-9])"),
    ("Alibaba Cloud key", ("ltai",), _EDGE + r"(?P<s>LTAI[0-9A-Za-z]{12,24})(?![A-Za-z0-9])"),
    ("Tencent Cloud key", ("akid",), _EDGE + r"(?P<s>AKID[0-9A-Za-z]{32})"),
    (
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _EDGE + r"(?P<s>gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    ("GitLab token", ("glpat-",), r"(?P<s>glpat-[\w-]{20,})"),
    ("API key", ("sk-",), r"(?<![\w-])(?P<s>sk-(?=[\w-]{0,40}[A-Za-z0-9]{16})[\w-]{20,})"),
    ("Stripe key", ("k_live_",), _EDGE + r"(?P<s>[sr]k_live_[A-Za-z0-9]{16,})"),
    ("Google key", ("aiza",), _EDGE + r"(?P<s>AIza[\w-]{35})"),
    ("Slack token", ("xox",), _EDGE + r"(?P<s>xox[abeprs]-[\w-]{10,})"),
    ("package token", ("npm_", "pypi-", "hf_"), _EDGE + r"(?P<s>(?:npm|hf)_[A-Za-z0-9]{34,}|pypi-AgE[\w-]{50,})"),
    ("JSON web token", ("eyj",), r"(?<![\w-])(?P<s>eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})"),
    (
        "webhook address",
        ("/bot/v2/hook/", "hooks.slack.com/"),
        r"(?:/bot/v2/hook/|hooks\.slack\.com/services/)(?P<s>[\w/-]{16,})",
    ),
    ("password in a URL", ("@",), r"://[^\s/:@]{0,100}:(?P<s>[^\s/@]{3,200})@"),
    ("authorization header", ("bearer ",), r"(?i:bearer) +(?P<s>(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{20,}=*)"),
    ("authorization header", ("authorization",), r"(?i:authorization: *basic) +(?P<s>[A-Za-z0-9+/]{12,}=*)"),
    (
        "credential",
        ("passw", "secret", "token", "apikey", "_key", "-key", "accesskey", "密码", "密钥", "口令", "令牌"),
        rf"(?i:(?:{_NAMES})(?:[\"'*`]{{0,2}} {{0,3}}[:=：] {{0,3}}(?:\*\* ?)?)|--(?:{_NAMES}) )"
        r"[\"'`]?(?P<s>[\w!@#%^&*+/=~.$-]{8,})(?![\w(\[])",
    ),
)
_PLACEHOLDER = r"(?i)^[$%]|^[~.]{0,2}/|\*\*\*|xxxx|\.\.\.|example|your[_-]|placeholder|redacted|changeme"


def _is_literal(kind: str, value: str) -> bool:
    """Notes talk about secrets far more often than they hold one: `token: $TOKEN`, `password: required`."""
    if kind not in ("credential", "password in a URL"):
        return True
    if re.search(_PLACEHOLDER, value):
        return False
    if kind == "password in a URL":
        return value[0] not in "<{[" and value.lower() not in ("password", "pass", "secret", "token")
    value = value.rstrip(".")
    if re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[\d./-]+|[\w/.-]+\.[a-z]{2,5}", value):
        return False
    has_digit_and_letter = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    looks_random = len(value) >= 20 and len(re.findall("[a-z][A-Z]", value)) >= len(value) // 5
    return bool(has_digit_and_letter or looks_random)


def find_secrets(text: str) -> list[tuple[int, int, str]]:
    """Start, end and kind of each secret, in order and without overlaps."""
    # ASCII alone is searched several times faster than the wide characters that one Chinese word makes of a text.
    lowered = text.encode("ascii", "ignore").lower().decode()
    found = sorted(
        (*match.span("s"), kind)
        for kind, telltales, pattern in _RULES
        if any(telltale in (lowered if telltale.isascii() else text) for telltale in telltales)
        for match in re.finditer(pattern, text, re.ASCII)
        if _is_literal(kind, match["s"])
    )
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in found:
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def mask(text: str, known: tuple[str, ...] = ()) -> str:
    """The text with each secret replaced. `known` are values to hide whatever they look like."""
    for value in filter(None, known):
        text = text.replace(value, MASK)
    pieces: list[str] = []
    at = 0
    for start, end, _ in find_secrets(text):
        pieces += text[at:start], MASK
        at = end
    return "".join(pieces) + text[at:]


def mask_all(value: object) -> object:
    """A JSON value with each of its strings masked."""
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_all, value))
    return mask(value) if isinstance(value, str) else value


def refuse_secrets(*texts: str) -> None:
    from handoff.errors import HandoffError

    for text in texts:
        for _, _, kind in find_secrets(text):
            raise HandoffError(f"that text holds a secret ({kind}), so nothing was written. Name its variable instead.")
