"""A Hermes plugin that stands in for hermes-vk-platform 0.2.6, which is not a package."""


def register(ctx):
    from .adapter import VKAdapter

    ctx.register_platform(
        name="vk",
        label="VK",
        adapter_factory=VKAdapter,
        check_fn=lambda: True,
        allowed_users_env="VK_ALLOWED_USERS",
        cron_deliver_env_var="VK_HOME_CHANNEL",
    )
