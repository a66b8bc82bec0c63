"""What the Bot API refuses, in its own words."""

import html
import math
import re
from collections import defaultdict, deque

MAX_TEXT_UNITS = 4096
MAX_TOAST_UNITS = 200
MAX_CALLBACK_BYTES = 64
MAX_BUTTONS = 100
MAX_BUTTONS_PER_ROW = 8
MAX_PLACEHOLDER_UNITS = 64

MARKDOWN_V2 = re.compile(
    r"""\\(?P<escaped>[\x01-\x7e])
    | ```(?:[^\s`]*\n)?(?P<pre>(?:\\.|[^\\`])*)```
    | `(?P<code>(?:\\.|[^\\`])*)`
    | (?P<quote>^(?:\*\*)?>)
    | (?P<link_end>\](?:\((?:\\.|[^\\)])*\))?)
    | (?P<mark>__|\|\||[*_~\[])
    | (?P<reserved>[()`>\#+\-=|{}.!])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
MARKDOWN = re.compile(
    r"\\([_*`\[])|```(.*?)```|`(.*?)`|\*(.*?)\*|_(.*?)_|\[(.*?)\](?:\(.*?\))?|(?P<open>[_*`\[])",
    re.DOTALL,
)
HTML_TAG = re.compile(r"<(/?)([\w-]*)[^<>]*(>?)")
HTML_TAGS = {"a", "b", "blockquote", "code", "del", "em", "i", "ins", "pre", "s", "span", "strike"}
HTML_TAGS |= {"strong", "tg-emoji", "tg-spoiler", "u"}


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def bad_request(description):
    return ApiError(400, f"Bad Request: {description}")


def too_many_requests(retry_after_s):
    description = f"Too Many Requests: retry after {retry_after_s}"
    return ApiError(429, description, retry_after=retry_after_s)


def unparsable(detail):
    return bad_request(f"can't parse entities: {detail}")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def strip_markdown_v2(text):
    opened = []

    def shown(match):
        kind, token = match.lastgroup, match[match.lastgroup]
        if kind == "escaped":
            return token
        if kind in ("pre", "code"):
            return re.sub(r"\\(.)", r"\1", token)
        closes = "[" if kind == "link_end" else token
        if kind == "reserved" or (kind == "link_end" and opened[-1:] != ["["]):
            raise unparsable(f"Character '{token[0]}' is reserved and must be escaped")
        if token != "[" and opened[-1:] == [closes]:
            opened.pop()
        elif kind == "mark":
            opened.append(token)
        return ""

    plain = MARKDOWN_V2.sub(shown, text)
    if opened:
        raise unparsable("Can't find end of the entity")
    return plain


def strip_markdown(text):
    def shown(match):
        if match["open"]:
            raise unparsable("Can't find end of the entity")
        return match[match.lastindex]

    return MARKDOWN.sub(shown, text)


def strip_html(text):
    opened = []
    for closing, tag, end in HTML_TAG.findall(text):
        if tag not in HTML_TAGS or not end:
            raise unparsable(f'Unsupported start tag "{tag}"')
        if not closing:
            opened.append(tag)
        elif not opened or opened.pop() != tag:
            raise unparsable(f'Unmatched end tag "{tag}"')
    if opened:
        raise unparsable(f'Can\'t find end tag corresponding to start tag "{opened[-1]}"')
    return html.unescape(HTML_TAG.sub("", text))


PARSE_MODES = {"markdownv2": strip_markdown_v2, "markdown": strip_markdown, "html": strip_html}


def checked_text(params):
    """The text as a person would see it, and its explicit entities."""
    text, entities = params.get("text", ""), params.get("entities", [])
    if mode := params.get("parse_mode"):
        if mode.lower() not in PARSE_MODES:
            raise bad_request("unsupported parse_mode")
        text, entities = PARSE_MODES[mode.lower()](text), []
    boundaries = {0}
    offset = 0
    for character in text if entities else "":
        offset += units(character)
        boundaries.add(offset)
    for entity in entities:
        if not {entity["offset"], entity["offset"] + entity["length"]} <= boundaries:
            raise bad_request("entity ends after the end of the text or inside a UTF-16 symbol")
    if not text.strip():
        raise bad_request("message text is empty")
    if units(text) > MAX_TEXT_UNITS:
        raise bad_request("message is too long")
    return text.rstrip(" \n") if entities else text.strip(" \n"), entities


def checked_markup(params):
    markup = params.get("reply_markup") or {}
    rows = markup.get("inline_keyboard", [])
    if any(len(row) > MAX_BUTTONS_PER_ROW for row in rows) or sum(map(len, rows)) > MAX_BUTTONS:
        raise bad_request("reply markup is too long")
    for button in (button for row in rows for button in row):
        if not button.get("text") or len(button) < 2:
            raise bad_request("text buttons are unallowed in the inline keyboard")
        if not 1 <= len(button.get("callback_data", "-").encode()) <= MAX_CALLBACK_BYTES:
            raise bad_request("BUTTON_DATA_INVALID")
    if units(markup.get("input_field_placeholder", "")) > MAX_PLACEHOLDER_UNITS:
        raise bad_request("REPLY_MARKUP_INVALID")
    return {} if "inline_keyboard" in markup and not any(rows) else markup


class RateLimits:
    """30 messages a second overall, one a second in a chat, 20 a minute in a group."""

    # A sender that paces itself exactly still arrives with jitter, which Telegram forgives.
    GRACE_S = 0.1

    def __init__(self):
        self._accepted = defaultdict(deque)

    def admit(self, chat_id, now):
        windows = [("all", 30, 1), (chat_id, 1, 1)]
        if chat_id < 0:
            windows.append((chat_id, 20, 60))
        for window in windows:
            _, count, seconds = window
            times = self._accepted[window]
            while times and times[0] + seconds - self.GRACE_S <= now:
                times.popleft()
            if len(times) >= count:
                raise too_many_requests(math.ceil(times[0] + seconds - now))
        for window in windows:
            self._accepted[window].append(now)
