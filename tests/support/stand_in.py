"""A program that stands in for Trae's terminal, which cannot be installed here. It has no hooks, only a screen.

A prompt that holds `approve`, `choose` or `puzzle` opens that dialog. What it was told goes into heard.txt.
"""

import os
import re
import sys
import tty

RULE = "─" * 60
DIALOGS = {
    "approve": (["Would you like to run the following command?", "", "$ make deploy"], ["Yes, proceed", "No, stop"]),
    "choose": (["Question 1/1", "Which checks?"], ["Lint", "Types", "Tests"]),
}
transcript = ["Stand-in agent"]


def keys():
    while data := os.read(0, 1 << 16).decode():
        yield from re.findall(r"(?s)\x1b\[200~.*?\x1b\[201~|\x1b\[[A-D]|.", data)


def draw(*lines):
    print("\x1b[2J\x1b[H" + "\r\n".join([*transcript[-10:], "", *lines]), end="", flush=True)


def hear(words):
    transcript.append(f"• heard {words}")
    with open("heard.txt", "a") as file:
        print(words, file=file)


def dialog(name):
    (context, labels), at, ticked = DIALOGS[name], 0, set()
    while True:
        boxes = [f"[{'x' if n in ticked else ' '}] " * (name == "choose") for n in range(len(labels))]
        rows = [f"{'›' if n == at else ' '} {n + 1}. {boxes[n]}{label}" for n, label in enumerate(labels)]
        draw(*(f"  {line}" for line in context), "", *rows, "", "  Press enter to confirm or esc to cancel")
        key = next(typed)
        at = (at + {"\x1b[B": 1, "\x1b[A": -1}.get(key, 0)) % len(labels)
        ticked ^= {at} if key == " " else set()
        if key in ("\r", "\x1b"):
            return ", ".join(labels[n] for n in sorted(ticked or {at})) if key == "\r" else "cancelled"


def line(show):
    text = ""
    while draw(*show(text)) or (key := next(typed)) != "\r":
        text += re.sub(r"\x1b\[\d*[~A-D]", "", key)
    return text.strip()


tty.setraw(0)
print("\x1b[?2004h", end="")
typed = keys()
if sys.argv[1:]:
    hear(" ".join(sys.argv[1:]))
while (prompt := line(lambda text: [RULE, f"› {text}", RULE, "  ? for shortcuts"])) != "/quit":
    hear(prompt)
    if name := next((name for name in DIALOGS if name in prompt), None):
        hear(dialog(name))
    elif "puzzle" in prompt:
        hear(line(lambda text: ["  Name the release", f"  [{text}]", "", "  enter to save"]))
