"""VK's API and Bots Long Poll, the people who use it, and an adapter that connects Hermes to it."""

from tests.standins.vk.chats import Chat, Message, Press
from tests.standins.vk.server import VkStandIn

__all__ = ["Chat", "Message", "Press", "VkStandIn"]
