"""A scripted model behind the OpenAI chat completions API."""

import asyncio
import itertools
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

from tests.standins.base import HttpStandIn
from tests.standins.waiting import wait_until

NAME = "scripted"
CONTEXT_LENGTH = 200_000
DEFAULT_REPLY = "Noted."
USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


@dataclass
class Request:
    body: dict
    at: float = field(default_factory=time.monotonic)
    aborted: bool = False  # Hermes hung up on a held turn, as it does when interrupted.

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def turn(self):
        """The newest user message and all that follows it."""
        starts = [i for i, message in enumerate(self.messages) if message["role"] == "user"]
        return self.messages[max(starts, default=0) :]

    @property
    def prompt(self):
        return text_of(self.turn[0])

    @property
    def tool_results(self):
        return [text_of(message) for message in self.turn if message["role"] == "tool"]

    @property
    def tools(self):
        """The schemas offered to the model, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}


class Rule:
    """What the model does in a turn: tool calls, one per request, and then its last word."""

    def __init__(self, trigger):
        self.requests = []
        self._trigger = trigger
        self._calls = []
        self._reply = DEFAULT_REPLY
        self._status = 200
        self._released = threading.Event()
        self._released.set()

    def call(self, tool, arguments):
        """Call a tool. `arguments` may be a function of the `Request`."""
        self._calls.append((tool, arguments))
        return self

    def reply(self, text):
        """End the turn with `text`, which may be empty or a function of the `Request`."""
        self._reply = text
        return self

    def fail(self, status=400):
        """End the turn with an HTTP error. Hermes retries a 5xx, with pauses."""
        self._status = status
        return self

    def hold(self):
        """Keep the turn open, after its tool calls, until `release()`."""
        self._released.clear()
        return self

    def release(self):
        self._released.set()

    def wait(self):
        """Wait for the request that follows the tool calls: the one that is held or replied to."""
        return wait_until(
            lambda: next(filter(self._is_last, self.requests), None),
            f"a turn about {self._trigger!r}",
        )

    def matches(self, request):
        trigger = self._trigger
        return trigger(request) if callable(trigger) else trigger in request.prompt

    async def answer(self, request, call_id):
        """Return the HTTP status and the assistant's message."""
        self.requests.append(request)
        if not self._is_last(request):
            tool, arguments = self._calls[len(request.tool_results)]
            arguments = arguments(request) if callable(arguments) else arguments
            function = {"name": tool, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": call_id, "type": "function", "function": function}
            return 200, {"role": "assistant", "content": None, "tool_calls": [call]}
        try:
            while not self._released.is_set():  # noqa: ASYNC110 (set from another thread)
                await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            request.aborted = True
            raise
        text = self._reply(request) if callable(self._reply) else self._reply
        return self._status, {"role": "assistant", "content": text}

    def _is_last(self, request):
        return len(request.tool_results) >= len(self._calls)


class ModelStandIn(HttpStandIn):
    def __init__(self):
        super().__init__()
        self.requests = []
        self._rules = [Rule("")]
        self._ids = itertools.count(1)

    def when(self, trigger):
        """Script the turns whose prompt contains `trigger`, or for which it returns true.

        The newest matching rule wins.
        """
        self._rules.append(rule := Rule(trigger))
        return rule

    def requests_about(self, text):
        """The requests whose newest user message contains `text`."""
        return [request for request in self.requests if text in request.prompt]

    def wait_for(self, text):
        return wait_until(lambda: self.requests_about(text), f"the model to be told {text!r}")[0]

    def saw(self, text):
        """Whether `text` ever reached the model, in any message of any request."""
        return any(text in text_of(m) for request in self.requests for m in request.messages)

    def release_all(self):
        for rule in self._rules:
            rule.release()

    def config(self):
        return {
            "model": {
                "provider": "custom",
                "default": NAME,
                "base_url": f"{self.url}/v1",
                "api_key": "none",
                "context_length": CONTEXT_LENGTH,
            }
        }

    def transcript(self):
        return "\n".join(f"{r.prompt!r} {r.tool_results}" for r in self.requests[-10:])

    def routes(self):
        return [web.post("/v1/chat/completions", self._complete), web.get("/v1/models", self._list)]

    async def _list(self, _request):
        model = {"id": NAME, "object": "model", "context_length": CONTEXT_LENGTH}
        return web.json_response({"object": "list", "data": [model]})

    async def _complete(self, http_request):
        request = Request(await http_request.json())
        self.requests.append(request)
        number = next(self._ids)
        rule = next(rule for rule in reversed(self._rules) if rule.matches(request))
        status, message = await rule.answer(request, f"call_{number}")
        if status != 200:
            error = {"message": "Scripted failure", "type": "invalid_request_error"}
            return web.json_response({"error": error}, status=status)
        reason = "tool_calls" if "tool_calls" in message else "stop"

        def envelope(kind, **choice):
            head = {"id": f"reply-{number}", "object": kind, "created": int(time.time())}
            return {**head, "model": NAME, "choices": [{"index": 0, **choice}], "usage": USAGE}

        if not request.body.get("stream"):
            return web.json_response(
                envelope("chat.completion", message=message, finish_reason=reason)
            )
        chunks = [
            json.dumps(envelope("chat.completion.chunk", delta=delta, finish_reason=finish))
            for delta, finish in ((message, None), ({}, reason))
        ]
        events = "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
        return web.Response(text=events, content_type="text/event-stream")
