"""Runs the real Hermes gateway in a scratch home, against stand-ins on loopback."""

from tests.harness.gateway import Gateway
from tests.harness.profile import CHECKOUT, PLUGIN_ID, Profile
from tests.standins.waiting import TIMEOUT_S, wait_until

__all__ = ["CHECKOUT", "PLUGIN_ID", "TIMEOUT_S", "Gateway", "Profile", "wait_until"]
