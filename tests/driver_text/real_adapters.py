"""Run by Hermes's Python: prints what its adapters put on the wire for the text in argv."""

import asyncio
import json
import sys

from gateway.config import PlatformConfig
from gateway.platforms.bluebubbles import BlueBubblesAdapter
from gateway.platforms.weixin import WeixinAdapter
from plugins.platforms.mattermost.adapter import MattermostAdapter

import hermes_dq.text as driver
from hermes_dq.core.driver import Connection, Outgoing, Part, Route

wire = {}


def recording(name, pick, response=None):
    async def record(*args, **kwargs):
        wire.setdefault(name, []).append(pick(*args, **kwargs))
        return response

    return record


def bluebubbles():
    adapter = BlueBubblesAdapter(PlatformConfig())
    adapter._resolve_chat_guid = recording("lookups", lambda chat: chat, "guid")
    adapter._api_post = recording("bluebubbles", lambda path, body: body["message"], {})
    return adapter


def mattermost():
    adapter = MattermostAdapter(PlatformConfig())
    adapter._api_post = recording("mattermost", lambda path, body: body["message"], {"id": "p"})
    return adapter


def weixin():
    adapter = WeixinAdapter(PlatformConfig(token="t"))
    adapter._send_session = object()
    adapter._send_text_chunk = recording("weixin", lambda **call: call["chunk"])
    adapter.send_document = recording("uploads", lambda *args, **call: call["file_path"])
    return adapter


async def main(text):
    for build in (bluebubbles, mattermost, weixin):
        adapter, platform = build(), build.__name__
        adapter._running = True
        connection = Connection(platform=platform, adapter=adapter, decode=None, submit=None)
        outgoing = Outgoing(route=Route(platform, "chat"), part=Part(text), key="0" * 24, nonce=1)
        await driver.open_transport(connection).send(outgoing)
    ours = dict(wire)
    wire.clear()
    await adapter.send("chat", text)
    print(json.dumps({"ours": ours, "hermes": wire}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
