import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import hermes_dq_ntfy
import httpx

from hermes_dq.core.driver import Inbound, Message, Route
from hermes_dq.core.testing import Control, DriverContract, Fault, Shown, StandIn

TOPIC = Route("ntfy", "alerts", "dm")
REFUSALS = {Fault.RATE_LIMITED: 429, Fault.BLOCKED: 403, Fault.CONTROLS_REFUSED: 400}


class Ntfy(StandIn):
    def __init__(self):
        self.messages = []
        self.fault = None
        self.adapter = SimpleNamespace(
            _http_client=httpx.AsyncClient(transport=httpx.MockTransport(self.serve)),
            _server="https://ntfy.example",
            _topic="alerts",
            _publish_topic="alerts",
            _token="",
            _auth_headers=dict,
        )

    def serve(self, request):
        fault, self.fault = self.fault, None
        body = json.loads(request.content)
        if fault is Fault.UNREACHABLE:
            raise httpx.ConnectError("refused")
        if fault in REFUSALS:
            return httpx.Response(REFUSALS[fault])
        if len(body["actions"]) > 3 or len(body["message"].encode()) > 4096:
            return httpx.Response(400)

        message_id = f"m{len(self.messages)}"
        controls = tuple(Control(label=a["label"][:12], token=a["body"]) for a in body["actions"])
        self.messages.append(Shown(text=body["message"], message_id=message_id, controls=controls))
        if fault is Fault.TIMEOUT:
            raise httpx.ReadTimeout("no response")
        if fault is Fault.GARBLED:
            return httpx.Response(200, text="<html>")
        return httpx.Response(500 if fault else 200, json={"id": message_id})

    def shown(self):
        return list(self.messages)

    async def fail(self, fault):
        self.fault = fault

    async def press(self, message, control, user_id):
        published = Message(route=TOPIC, user_id=user_id, text=control.token)
        return Inbound(platform="ntfy", message=published)


class TestNtfy(DriverContract):
    driver = hermes_dq_ntfy
    routes = (TOPIC,)
    users = ("alerts", "another-topic")

    @asynccontextmanager
    async def standin(self):
        yield Ntfy()
