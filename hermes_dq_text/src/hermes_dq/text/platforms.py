"""What each of Hermes's adapters does with a call to `send`, as read from its source."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto


class Markup(Enum):
    NONE = auto()
    """The chat shows text as it comes, and no word in it calls the whole room."""
    FENCED = auto()
    """The chat renders Markdown, and shows a code block literally."""
    UNKNOWN = auto()
    """No escape can be relied on, so only what would ping is disarmed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    max_text: int = 1800
    """Low enough that the adapter neither splits nor cuts a message, mentions included."""
    line_cost: int = 0
    """What a line break adds to a text's size, where each line is a slow message of its own."""
    markup: Markup = Markup.UNKNOWN
    rewriters: tuple[str, ...] = ()
    """The adapter's methods that treat text as a model's Markdown, which `send` must skip."""
    mention: str | None = None
    """The format that makes a ping of a user id."""
    nick_attribute: str | None = None
    """Where the adapter keeps the name that a line in a group must start with to be heard."""
    scope_key: str = "scope_id"
    """The name under which `send` looks for the workspace in its metadata."""
    real_ids: bool = False
    """Whether the id that `send` reports is the platform's, not a timestamp or a random one."""
    can_edit: bool = False
    can_send: bool = True
    """False where `send` reports success and shows nothing to anybody."""
    takes_replies: bool = True


_NO_CHAT = Traits(can_send=False, takes_replies=False)
_ONE_WAY = Traits(takes_replies=False)

_TRAITS = {
    "a2a": _NO_CHAT,
    "api_server": _NO_CHAT,
    "bluebubbles": Traits(max_text=3500, markup=Markup.NONE, rewriters=("format_message",)),
    "discord": Traits(max_text=1500, markup=Markup.FENCED, mention="<@{}>", real_ids=True),
    "email": Traits(max_text=40_000, markup=Markup.NONE, real_ids=True),
    "feishu": Traits(max_text=3500, real_ids=True),
    "google_chat": Traits(max_text=3500, real_ids=True),
    "homeassistant": _ONE_WAY,
    "irc": Traits(
        line_cost=80,
        markup=Markup.NONE,
        rewriters=("_strip_markdown",),
        mention="{}:",
        nick_attribute="_current_nick",
    ),
    "matrix": Traits(
        max_text=3000, markup=Markup.FENCED, mention="{}", real_ids=True, can_edit=True
    ),
    "mattermost": Traits(
        max_text=3500,
        markup=Markup.FENCED,
        rewriters=("format_message",),
        real_ids=True,
        can_edit=True,
    ),
    "msgraph_webhook": _NO_CHAT,
    "ntfy": Traits(max_text=1300, markup=Markup.NONE),  # 4,096 bytes, at up to three a unit
    "raft": _NO_CHAT,
    "signal": Traits(markup=Markup.NONE, rewriters=("_markdown_to_signal",)),
    "slack": Traits(
        max_text=3000,
        markup=Markup.FENCED,
        mention="<@{}>",
        scope_key="slack_team_id",
        real_ids=True,
    ),
    "sms": Traits(max_text=1500, markup=Markup.NONE, rewriters=("format_message",), real_ids=True),
    "telegram": Traits(markup=Markup.FENCED, real_ids=True),
    "webhook": _ONE_WAY,
    # Left alone, this adapter uploads any file of the host whose path occurs in the text.
    "weixin": Traits(rewriters=("extract_media", "extract_images", "extract_local_files")),
    "whatsapp": Traits(max_text=3500, rewriters=("format_message",), real_ids=True),
    "whatsapp_cloud": Traits(max_text=3500, rewriters=("format_message",), real_ids=True),
}


def traits_of(platform: str) -> Traits:
    return _TRAITS.get(platform, Traits())
