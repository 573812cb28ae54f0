"""`handoff hook agent`: the way in from Claude Code and Codex. Most calls end here, before any import."""

import sys

_MOST_BYTES = 32 * 1024 * 1024
# A prompt with none of these cannot be asking to continue. `\u` could be any of them, escaped.
_TELLTALES = ("continue", "resume", "hand", "going", "carry on", "go on", "pick", "left off", "were we", "\\u")
_TELLTALES_ZH = ("继续", "接着", "恢复", "交接", "接力", "接手", "移交", "转交", "到哪")


def main() -> int:
    text = sys.stdin.buffer.read(_MOST_BYTES).decode(errors="replace")
    if '"hook_event_name":"UserPromptSubmit"' in text.replace('": "', '":"'):
        # The folder's name comes before the prompt, and could hold a telltale by chance.
        prompt = text[text.find('"prompt"') + 1 :].lower()
        if not any(word in prompt for word in _TELLTALES + _TELLTALES_ZH):
            return 0
    from handoff.hook import agent_events

    sys.stdout.buffer.write(agent_events.respond(text).encode())
    return 0
