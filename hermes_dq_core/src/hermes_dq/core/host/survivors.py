"""What a load of the plugin leaves to the next. It is passive, weak and bounded.

The gateway lists an adapter only once it has connected. Remembering the ones still connecting
lets a load that starts in the middle of a connect listen from the first update.
"""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet, WeakValueDictionary

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 32


class Load(Protocol):
    def on_adapter(self, home: Path, adapter: Any, *, is_repeat: bool) -> None: ...

    def close(self) -> None: ...


_loads: WeakValueDictionary[Path, Load] = WeakValueDictionary()
_adapters: WeakValueDictionary[tuple[Path, str], Any] = WeakValueDictionary()
_refused: WeakSet[Any] = WeakSet()


def succeed(home: Path, load: Load) -> None:
    """Make this the one load of its home, closing the one before it."""
    if (previous := _loads.get(home)) is not None:
        previous.close()
    _loads[home] = load


def announce(home: Path, adapter: Any, *, is_repeat: bool = False) -> None:
    """Report an adapter that is connecting. Past the bound it is served once it is listed.

    A repeat says only that the adapter may have a client to listen to by now.
    """
    if adapter._message_handler is None:
        return  # Someone's one-off sender, which the gateway does not own.
    key = (home, adapter.platform.value)
    if key not in _adapters and len(_adapters) >= MAX_CONNECTIONS:
        if adapter not in _refused:
            _refused.add(adapter)
            log.warning("Over %d connections: one cannot listen until connected", MAX_CONNECTIONS)
        return
    _adapters[key] = adapter
    for load in list(_loads.values()):
        load.on_adapter(home, adapter, is_repeat=is_repeat)


def announced(home: Path) -> dict[str, Any]:
    """The latest adapter that was announced for each of a home's platforms."""
    return {platform: adapter for (where, platform), adapter in _adapters.items() if where == home}
