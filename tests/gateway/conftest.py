"""The shared Telegram gateway. Each test takes a fresh person and chat on it."""

import pytest

from tests.gateway.asking import ask


@pytest.fixture
def gateway(telegram_gateway):
    """The shared gateway, running. A test may stop, kill or restart it, but not reconfigure it."""
    if not telegram_gateway.running:
        telegram_gateway.start()
    yield telegram_gateway
    telegram_gateway.model.release_all()
    telegram_gateway["telegram"].faults.clear()


@pytest.fixture
def telegram(gateway):
    return gateway["telegram"]


@pytest.fixture
def model(gateway):
    return gateway.model


@pytest.fixture
def chat(telegram):
    """A private chat with an allowlisted person whom no other test uses."""
    return telegram.dm()


@pytest.fixture
def post(gateway):
    """Ask in a chat, and give the question with its card."""

    def post(chat, **fields):
        question = ask(gateway, chat, **fields)
        return question, question.card

    return post
