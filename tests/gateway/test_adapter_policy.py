"""An adapter's own allowlist is applied to recipients, on the real adapters that keep one."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.harness.gateway import SITE, hermes_python

# Run by Hermes's Python. Prints who passes, for each adapter: ada and #ops are on its lists.
SCRIPT = """
import json
from gateway.config import PlatformConfig
from gateway.platforms.qqbot.adapter import QQAdapter
from gateway.platforms.weixin import WeixinAdapter
from gateway.platforms.yuanbao import YuanbaoAdapter
from plugins.platforms.mattermost.adapter import MattermostAdapter
from plugins.platforms.wecom.adapter import WeComAdapter

from hermes_dq.core.driver import Route
from hermes_dq.core.host.profile import _passes_policy
from hermes_dq.core.host.sources import build_source

LISTS = {"dm_policy": "allowlist", "group_policy": "allowlist", "group_allow_from": "ops"}
LISTS |= {"allow_from": "ada", "dm_allow_from": "ada", "groups": {"ops": {"allow_from": "ada"}}}
PLACES = [("dm", "ada", "ada"), ("dm", "eve", "eve")]
PLACES += [("group", "ops", "ada"), ("group", "ops", "eve"), ("group", "other", "ada")]


def who_passes(adapter):
    for kind, chat, user in PLACES:
        source = build_source(adapter, Route(adapter.platform.value, chat, kind), user)
        if _passes_policy(adapter, source):
            yield f"{user} in {chat}"


kinds = (QQAdapter, WeixinAdapter, YuanbaoAdapter, WeComAdapter, MattermostAdapter)
adapters = [kind(PlatformConfig(extra=dict(LISTS))) for kind in kinds]
passing = {each.platform.value: list(who_passes(each)) for each in adapters}
closed = WeixinAdapter(PlatformConfig(extra={"group_policy": "disabled"}))
print(json.dumps({**passing, "closed": list(who_passes(closed))}))
"""


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "patches.json").write_text("[]")
    sources = Path(__file__).parents[2].glob("hermes_dq_*/src")
    environ = {
        **dict.fromkeys(("HOME", "HERMES_HOME", "HARNESS_ROOT"), str(home)),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "PYTHONPATH": os.pathsep.join(map(str, [SITE, *sources])),
    }
    run = subprocess.run(
        [hermes_python(), "-c", SCRIPT], env=environ, cwd=home, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


@pytest.mark.parametrize("platform", ["qqbot", "yuanbao", "wecom", "weixin"])
def test_only_listed_people_and_groups_pass(passing, platform):
    assert "ada in ada" in passing[platform]
    assert not {"eve in eve", "ada in other"} & set(passing[platform])


@pytest.mark.parametrize("platform", ["qqbot", "yuanbao", "wecom"])
def test_a_listed_group_passes(passing, platform):
    assert "ada in ops" in passing[platform]


def test_a_groups_own_list_of_senders_applies(passing):
    assert "eve in ops" not in passing["wecom"]


def test_an_adapter_that_ignores_groups_passes_nobody_there(passing):
    assert "ada in ops" not in passing["closed"]


def test_an_adapter_with_no_policy_leaves_it_to_the_gateway(passing):
    assert {"eve in eve", "ada in other"} <= set(passing["mattermost"])
