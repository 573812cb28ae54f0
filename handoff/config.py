"""The user's own folder, settings and secrets. Light until a setting is read.

`settings.yaml` has one section for each part of the product, and each part declares its section as a dataclass.
"""

from __future__ import annotations

import os
from functools import lru_cache

from handoff import files
from handoff.errors import HandoffError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Shape = TypeVar("Shape")

SETTINGS = "settings.yaml"
SECRETS = "secrets.yaml"
SECTIONS = ("lark", "notify", "agents", "sessions", "chat", "daemon")


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("HANDOFF_HOME") or "~/.handoff"))


def private_dir(*parts: str) -> str:
    """The user's folder or one below it, created so that only they can enter it."""
    folder = home()
    for part in ("", *parts):
        folder = os.path.join(folder, part)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.normpath(folder)


def load(name: str = SETTINGS) -> dict[str, Any]:
    """The whole file, to read and not to change. A missing file is empty."""
    path = os.path.join(home(), name)
    return _parsed_once(path, files.read_text(path))


def _parse(path: str, text: str | None) -> dict[str, Any]:
    """A mapping that remembers its comments."""
    if not text:
        return {}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        loaded = YAML().load(text)
    except YAMLError as error:
        # The parser's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise HandoffError(f"{path} is not valid YAML{f' (line {mark.line + 1})' if mark else ''}. Fix it.") from None
    except RecursionError:
        raise HandoffError(f"{path} is nested too deeply. Fix it.") from None
    if loaded is not None and not isinstance(loaded, dict):
        raise HandoffError(f"{path} must hold `name: value` pairs. Fix it.")
    return loaded or {}


# The daemon reads the settings for every message, and parsing YAML takes milliseconds.
_parsed_once = lru_cache(maxsize=4)(_parse)


def section(name: str, shape: type[Shape]) -> Shape:
    """One section of the settings, checked against its dataclass."""
    import msgspec

    values = load().get(name)
    known = getattr(shape, "__dataclass_fields__", None)
    try:
        # A misspelt safety setting must not quietly mean its default.
        if known and isinstance(values, dict) and (unknown := [key for key in values if key not in known]):
            raise msgspec.ValidationError(f"unknown setting `{unknown[0]}`, expected one of {', '.join(known)}")
        return msgspec.convert(_plain(values or {}), shape, strict=False)
    except msgspec.ValidationError as error:
        raise HandoffError(f"{os.path.join(home(), SETTINGS)}, section `{name}`: {error}. Fix it.") from None


def _plain(value: object) -> object:
    """ruamel's comment-keeping subclasses as the built-in types that msgspec takes."""
    import json

    return json.loads(json.dumps(value, default=str))


def edit(change: Callable[[dict[str, Any]], None], name: str = SETTINGS) -> None:
    """Apply `change` to the file under a lock, keeping its comments."""
    import io

    from filelock import FileLock
    from ruamel.yaml import YAML

    path = os.path.join(private_dir(), name)
    with FileLock(f"{path}.lock"):
        values = _parse(path, files.read_text(path))
        change(values)
        out = io.BytesIO()
        YAML().dump(values, out)
        files.write_atomic(path, out.getvalue(), mode=0o600)


def variable_name(value: str) -> str | None:
    """NAME, if the value is written as `${NAME}`."""
    return value[2:-1] if value.startswith("${") and value.endswith("}") else None


def expand(value: str) -> str:
    name = variable_name(value)
    if name is None:
        return value
    if name not in os.environ:
        raise HandoffError(f"the settings name ${{{name}}}, which is not set. Export it and try again.")
    return os.environ[name]


def secret(name: str) -> str | None:
    value = load(SECRETS).get(name)
    return None if value is None else expand(str(value))


def store_secret(name: str, value: str | None) -> None:
    """Store a secret or a `${NAME}` that stands for one. None removes it."""

    def change(secrets: dict[str, Any]) -> None:
        if value is None:
            secrets.pop(name, None)
        else:
            secrets[name] = value

    edit(change, SECRETS)


def secret_values() -> tuple[str, ...]:
    """Every stored secret that can be read now, for `redact.mask`."""
    stored = (str(value) for value in load(SECRETS).values())
    return tuple(filter(None, (os.environ.get(name) if (name := variable_name(value)) else value for value in stored)))


def child_environment() -> dict[str, str]:
    """Our environment without the variables that hold our secrets, for agents and shells."""
    hidden = {variable_name(str(value)) for value in load(SECRETS).values()}
    secrets = set(secret_values())
    return {name: value for name, value in os.environ.items() if name not in hidden and value not in secrets}
