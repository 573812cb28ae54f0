"""One of Lark's own SDKs against the emulator. A program of its own, as each takes over the event loop."""

import importlib
import json
import sys
import threading

package, url, app_id, secret = sys.argv[1:]


def load(module):
    return importlib.import_module(f"{package}.{module}")


def model(api, name, **values):
    module = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)[1:]
    builder = getattr(load(f"api.{api}.v1.model.{module}"), name).builder()
    for key, value in values.items():
        builder = getattr(builder, key)(value)
    return builder.build()


def request(api, name, body, **values):
    return model(api, f"{name}Request", request_body=model(api, f"{name}RequestBody", **body), **values)


def card(text, **config):
    return {
        "schema": "2.0",
        "config": config,
        "body": {"elements": [{"tag": "markdown", "content": text, "element_id": "a"}]},
    }


def send(content, uuid):
    body = {"receive_id": "oc_team", "msg_type": "interactive", "content": json.dumps(content), "uuid": uuid}
    return client.im.v1.message.create(request("im", "CreateMessage", body, receive_id_type="chat_id"))


def stream(text, sequence):
    body = {"content": text, "sequence": sequence}
    asked = request("cardkit", "ContentCardElement", body, card_id=card_id, element_id="a")
    return client.cardkit.v1.card_element.content(asked).code


client = load("client").Client.builder().app_id(app_id).app_secret(secret).domain(url).build()
first = send(card("first"), "same").data.message_id
seen = {"repeat is the same": send(card("again"), "same").data.message_id == first}
patch = request("im", "PatchMessage", {"content": json.dumps(card("patched"))}, message_id=first)
seen["patch"] = client.im.v1.message.patch(patch).code
seen["too large"] = send(card("x" * 31_000), "large").code
seen["mention"] = send(card("<at id=all></at>"), "mention").code
body = {"type": "card_json", "data": json.dumps(card("", streaming_mode=True))}
card_id = client.cardkit.v1.card.create(request("cardkit", "CreateCard", body)).data.card_id
send({"type": "card", "data": {"card_id": card_id}}, "entity")
seen["stream"] = [stream("streamed", 2), stream("stale", 1)]
print(json.dumps(seen), flush=True)

attempts = []


def on_message(event):
    attempts.append(event.event.message.message_id)
    if len(attempts) == 1:
        raise RuntimeError("not stored")


def on_click(event):
    answer = load("event.callback.model.p2_card_action_trigger").P2CardActionTriggerResponse
    return answer({"toast": {"type": "info", "content": event.event.action.value["say"]}})


handlers = load("event.dispatcher_handler").EventDispatcherHandler.builder("", "")
handlers = handlers.register_p2_im_message_receive_v1(on_message).register_p2_card_action_trigger(on_click).build()
quiet = load("core.enum").LogLevel.CRITICAL
socket = load("ws.client").Client(app_id, secret, event_handler=handlers, domain=url, log_level=quiet)
threading.Thread(target=socket.start, daemon=True).start()
sys.stdin.read()
