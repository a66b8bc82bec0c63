"""The example driver, built as a wheel and found by its entry point on a real gateway."""

import asyncio
import json
import os
import subprocess
import sys
import urllib.request
import zipfile

from aiohttp import web

from tests.harness import CHECKOUT, Gateway, wait_until
from tests.standins.base import HttpStandIn

TOPIC = "alerts"


class NtfyStandIn(HttpStandIn):
    """One open topic: https://docs.ntfy.sh/publish/"""

    platform = "ntfy"
    allowlist_env = "NTFY_ALLOWED_USERS"

    def __init__(self):
        super().__init__()
        self.allowed = [TOPIC]
        self.messages = []
        self._subscribers = []

    def env(self):
        return {"NTFY_SERVER_URL": self.url, "NTFY_TOPIC": TOPIC}

    def ready(self):
        return bool(self._subscribers)

    def transcript(self):
        return "\n".join(map(json.dumps, self.messages))

    def routes(self):
        return [
            web.post("/", self._publish),
            web.post(f"/{TOPIC}", self._publish),
            web.get(f"/{TOPIC}/json", self._subscribe),
        ]

    async def _publish(self, request):
        if request.path == "/":
            body = await request.json()
        else:
            tags = request.headers.get("X-Tags", "").split()
            body = {"topic": TOPIC, "message": await request.text(), "tags": tags}
        if body["topic"] != TOPIC or len(body.get("actions", ())) > 3:
            raise web.HTTPBadRequest
        message = {"id": f"m{len(self.messages)}", "event": "message", **body}
        self.messages.append(message)
        for subscriber in self._subscribers:
            await subscriber.write(json.dumps(message).encode() + b"\n")
        return web.json_response(message)

    async def _subscribe(self, request):
        stream = web.StreamResponse()
        await stream.prepare(request)
        self._subscribers.append(stream)
        try:
            await asyncio.Event().wait()
        finally:
            self._subscribers.remove(stream)


def install_example(folder):
    """Build the wheel with no network, and unpack it as an installer would."""
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT / "examples" / "driver", check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def tap(action):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(action["url"], data=action["body"].encode()).close()


def test_an_installed_driver_asks_with_buttons_and_gets_the_answer(tmp_path):
    ntfy = NtfyStandIn()
    site = install_example(tmp_path)
    with Gateway(ntfy, start=False) as gateway:
        assert "hermes-dq-ntfy" not in gateway.cli("drivers", "--json", check=True).stdout
        gateway.base_environ["PYTHONPATH"] += f"{os.pathsep}{site}"
        assert "hermes-dq-ntfy" in gateway.cli("drivers", "--json", check=True).stdout

        gateway.start()
        words = ("Deploy 4.2?", "Deploy", "Hold", "--to", f"ntfy:{TOPIC}", "--require", "Deploy")
        script = gateway.cli_popen("ask", *words)
        (card,) = wait_until(lambda: [m for m in ntfy.messages if m.get("actions")], "the card")
        assert [action["label"] for action in card["actions"]] == ["Deploy", "Hold"]

        tap(card["actions"][0])
        assert script.communicate(timeout=90)[0] == "Deploy\n"
        assert script.returncode == 0
        later = slice(ntfy.messages.index(card) + 1, None)
        wait_until(lambda: any("Deploy" in m["message"] for m in ntfy.messages[later]), "a receipt")
