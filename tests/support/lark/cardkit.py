"""CardKit: cards that exist apart from a message, and change in sequence."""

import copy

from tests.support.lark.card_rules import check_card
from tests.support.lark.messages import DAY, parsed, route
from tests.support.lark.state import Entity, need, nodes

CARDS = "/open-apis/cardkit/v1/cards"
STREAM_SECONDS = 600


@route("POST", CARDS)
def create(tenant, call):
    need(call.body.get("type") == "card_json", 10002, "invalid type")
    card = _checked(tenant, parsed(call.body.get("data"), 200220), len(call.raw))
    card_id = tenant.new_id("7").replace("_", "")
    tenant.entities[card_id] = Entity(card, tenant.now(), tenant.now() if _streams(card) else None)
    return {"card_id": card_id}


@route("PUT", f"{CARDS}/{{card_id}}")
def update(tenant, call, card_id):
    entity = _entity(tenant, call, card_id)
    card = _checked(tenant, parsed(call.body["card"].get("data"), 200220), len(call.raw))
    entity.streaming_since = (entity.streaming_since or tenant.now()) if _streams(card) else None
    return _apply(entity, call, card)


@route("PATCH", f"{CARDS}/{{card_id}}/settings")
def settings(tenant, call, card_id):
    entity = _entity(tenant, call, card_id)
    config = parsed(call.body.get("settings"), 200220).get("config", {})
    if "streaming_mode" in config:
        entity.streaming_since = tenant.now() if config["streaming_mode"] else None
    return _apply(entity, call, {**entity.card, "config": {**entity.card.get("config", {}), **config}})


@route("PUT", f"{CARDS}/{{card_id}}/elements/{{element_id}}/content")
def content(tenant, call, card_id, element_id):
    entity = _entity(tenant, call, card_id)
    need(1 <= len(call.body.get("content", "")) <= 100_000, 99992402, "field validation failed")
    need(entity.streaming_since, 300309, "streaming mode is closed")
    if tenant.now() - entity.streaming_since > STREAM_SECONDS:
        need(tenant.drop_late_stream_updates, 200850, "card streaming timeout")
        return {}
    card = copy.deepcopy(entity.card)
    element = next((node for node in nodes(card) if node.get("element_id") == element_id), None)
    need(element and element["tag"] in ("markdown", "plain_text"), 300313, "no such text element")
    element["content"] = call.body["content"]
    return _apply(entity, call, _checked(tenant, card, len(str(card).encode())))


def _streams(card):
    return card.get("config", {}).get("streaming_mode")


def _checked(tenant, card, size):
    need(size <= 30_000, 200860, "card content exceeds limit")
    check_card(card, tenant.files)
    return card


def _entity(tenant, call, card_id):
    entity, uuid, sequence = tenant.entities.get(card_id), call.body.get("uuid"), call.body.get("sequence")
    need(entity, 200740, "the card entity does not exist")
    need(tenant.now() - entity.created < 14 * DAY, 200750, "the card entity has expired")
    need(isinstance(sequence, int) and 0 < sequence < 2**31 and len(uuid or "") <= 64, 99992402, "invalid field")
    need(not uuid or uuid not in entity.uuids, 200770, "uuid conflict")
    need(sequence > entity.sequence, 300317, "sequence number compare failed")
    tenant.limit(card_id, 10, 1, 99991400, 429)
    return entity


def _apply(entity, call, card):
    entity.card, entity.sequence = card, call.body["sequence"]
    entity.uuids.add(call.body.get("uuid"))
    if entity.message:
        entity.message.change(card)
    return {}
