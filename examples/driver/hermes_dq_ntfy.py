"""Questions as ntfy notifications, with up to three buttons."""

from typing import Any

from hermes_dq.core import driver

MAX_BUTTONS = 3
MAX_LABEL = 12
MAX_BYTES = 4000


@driver.hookimpl
def capabilities(platform: str) -> driver.Capabilities | None:
    if platform != "ntfy":
        return None
    return driver.Capabilities(
        max_text=MAX_BYTES,
        text_size=lambda text: len(text.encode()),
        max_buttons=MAX_BUTTONS,
        max_options=MAX_BUTTONS,
        max_label=MAX_LABEL,
        presses_are_messages=True,
        rate=driver.Rate(12, 60),
    )


@driver.hookimpl
def render(card: driver.Card, limits: driver.Capabilities) -> list[driver.Part] | None:
    if not card.is_open or card.multi_select or not 1 <= len(card.choices) <= MAX_BUTTONS:
        return None
    text = card.text()
    if limits.text_size(text) > limits.max_text:
        return None
    whole = all(driver.utf16_units(choice.label) <= MAX_LABEL for choice in card.choices)
    buttons = [
        {"label": choice.label if whole else str(choice.position), "body": choice.token}
        for choice in card.choices
    ]
    return [driver.Part(text, native={"buttons": buttons})]


class NtfyTransport(driver.Transport):
    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter

    def supports_controls(self, route: driver.Route) -> bool:
        # On a protected topic, a button would have to carry the gateway's credentials.
        return not self.adapter._token

    async def send(self, outgoing: driver.Outgoing) -> Any:
        import httpx  # Not at the top: every run of `hermes-dq` may load this module.

        adapter, part = self.adapter, outgoing.part
        if adapter._http_client is None:
            raise driver.NotPosted("platform_offline")
        if outgoing.route.chat_id != adapter._topic:
            raise driver.Refused("no_such_chat")
        action = {"action": "http", "url": f"{adapter._server}/{adapter._topic}", "clear": True}
        body = {
            "topic": adapter._publish_topic,
            "message": part.text,
            "tags": ["hermes-agent"],  # By this tag the adapter ignores its own messages.
            "actions": [action | button for button in (part.native or {}).get("buttons", ())],
        }
        try:
            response = await adapter._http_client.post(
                adapter._server, json=body, headers=adapter._auth_headers(), timeout=15
            )
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise driver.NotPosted("platform_offline") from None
        if response.status_code == 429:
            raise driver.NotPosted("rate_limited", everywhere=True)
        if response.status_code == 400 and part.native:
            raise driver.ControlsRefused()
        if response.is_client_error:
            raise driver.Refused("blocked" if response.status_code in (401, 403) else "rejected")
        return response.raise_for_status().json()


@driver.hookimpl
def open_transport(connection: driver.Connection) -> driver.Transport:
    return NtfyTransport(connection.adapter)


@driver.hookimpl
def bind_receipt(sent: driver.Sent) -> driver.Receipt | None:
    message_id = sent.response.get("id") if isinstance(sent.response, dict) else None
    return driver.Receipt((message_id,)) if isinstance(message_id, str) else None


@driver.hookimpl
def decode_callback(inbound: driver.Inbound) -> driver.Press | None:
    message = inbound.message
    if message is None or (action := driver.read_token(message.text)) is None:
        return None
    return driver.Press(
        action=action,
        route=message.route,
        user_id=message.user_id,
        message_id=None,
        omitted=frozenset({"message_id"}),
    )


@driver.hookimpl
def resolve_route(route: driver.Route) -> driver.Route:
    # To Hermes, a topic is a direct chat with one person, who has the topic's name.
    return driver.Route("ntfy", route.chat_id, "dm", dm_user_id=route.chat_id)
