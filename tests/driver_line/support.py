"""The parts of Hermes's adapter that the driver borrows. tests/gateway runs the real one."""

from types import SimpleNamespace


def adapter_for(service, url=None):
    """Like Hermes's, its client takes the address from a constant of its own module."""
    module = {"LINE_PUSH_URL": f"{url or service.url}/v2/bot/message/push"}
    exec("async def push(chat_id, messages): raise AssertionError('has no retry key')", module)
    return SimpleNamespace(
        _client=SimpleNamespace(push=module["push"]),
        channel_access_token=service.token,
        allow_all=False,
        allowed_users=set(service.allowed),
        allowed_groups=set(),
        allowed_rooms=set(),
    )
