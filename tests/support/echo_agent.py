"""The smallest ACP agent, for loads that real agents are too slow for. It writes each prompt into the file named."""

import json
import os
import re
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "session/prompt":
        text = request["params"]["prompt"][-1]["text"]
        with open(sys.argv[1], "a") as heard:
            heard.write(f"{text}\n")
        transfer = re.search(r"\[handoff transfer (ho-\w+)", text)
        answer = f"ACCEPT {transfer[1]}" if transfer else f"echo: {text}"
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": answer}}
        send(method="session/update", params={"update": update})
    if "id" in request:
        result = {"agentCapabilities": {"loadSession": True}, "sessionId": str(os.getpid()), "stopReason": "end_turn"}
        send(id=request["id"], result=result)
