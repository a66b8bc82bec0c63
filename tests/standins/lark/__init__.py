"""Feishu's Open Platform for the real lark-oapi, and the people who use it."""

from tests.standins.lark.chats import Chat, Message, User
from tests.standins.lark.server import LarkStandIn

__all__ = ["Chat", "LarkStandIn", "Message", "User"]
