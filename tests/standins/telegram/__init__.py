"""A Telegram Bot API server for the real python-telegram-bot, and the people who use it."""

from tests.standins.telegram.chats import Chat, Message, Press, User
from tests.standins.telegram.server import Call, TelegramStandIn

__all__ = ["Call", "Chat", "Message", "Press", "TelegramStandIn", "User"]
