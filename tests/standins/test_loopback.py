"""The guard that keeps gateways on loopback. It wraps a list here, so nothing is ever dialled."""

import socket
from types import SimpleNamespace

import pytest

from tests.harness.site.sitecustomize import guarded, host_dialled, host_looked_up


@pytest.mark.parametrize("host", ["example.invalid", "192.0.2.1", "2001:db8::1"])
def test_another_host_is_refused_and_recorded(host, tmp_path):
    calls, journal = [], tmp_path / "refused"
    look_up = guarded(calls.append, host_looked_up, journal)
    dial = guarded(lambda _socket, address: calls.append(address[0]), host_dialled, journal)
    internet = SimpleNamespace(family=socket.AF_INET)
    with pytest.raises(OSError, match="only loopback"):
        look_up(host)
    with pytest.raises(OSError, match="only loopback"):
        dial(internet, (host, 443))
    look_up("localhost")
    dial(internet, ("127.0.0.1", 443))
    assert calls == ["localhost", "127.0.0.1"]
    assert journal.read_text().split() == [host, host]
