"""A second plugin, which measures inside the gateway. It costs nothing until it is asked."""

import asyncio
import gc
import json
import os
import socket
import sys
import threading
import time
import traceback
from pathlib import Path

HOOK = "pre_gateway_dispatch"
CHATTER = "Benchmark chatter"
FILE_MODULES = {"posix", "io", "_io", "_sqlite3", "sqlite3", "fcntl"}
NOTABLE_S = 0.001
ADAPTERS_CONNECT = "connect_announced"
"""On Hermes 0.19 an adapter's own `connect` runs inside this wrapper of ours."""

longest = {}
collections = []
passes = []


def runner():
    return sys.modules["gateway.run"]._gateway_runner_ref()


def owner_of(handle):
    """The file and name of the coroutine or function that a step of the loop belongs to."""
    task = getattr(handle._callback, "__self__", None)
    if isinstance(task, asyncio.Task):
        code = getattr(task.get_coro(), "cr_code", None)
    else:
        code = getattr(handle._callback, "__code__", None)
    return (code.co_filename, code.co_qualname) if code else ("", "")


def time_every_step():
    run = asyncio.Handle._run

    def timed_run(handle):
        callback, started = handle._callback, time.perf_counter()
        collections.clear()
        run(handle)
        if (took_s := time.perf_counter() - started) > NOTABLE_S:
            note_step(asyncio.Handle(callback, (), handle._loop), took_s)

    asyncio.Handle._run = timed_run
    gc.callbacks.append(lambda _phase, info: info["generation"] == 2 and collections.append(1))


def note_step(handle, took_s):
    file, name = owner_of(handle)
    is_ours = "/hermes_dq/" in file and not name.endswith(ADAPTERS_CONNECT)
    owners = ["others"] if not is_ours else ["ours"] if collections else ["ours", "ours alone"]
    step = (took_s, name + " with a full garbage collection" * bool(collections))
    for whose in owners:
        longest[whose] = max(longest.get(whose, step), step)


def longest_steps():
    """The longest step of ours, and of anyone else's, since the last call."""
    return {who: longest.pop(who, (NOTABLE_S, "")) for who in ("ours", "ours alone", "others")}


def usage():
    import psutil

    return {"cpu_s": time.process_time(), "memory": psutil.Process().memory_info().rss}


def send_directly(chat_id, text):
    """Send a card's like through the adapter's own SDK client. Returns when the call began."""
    from telegram import InlineKeyboardButton, InlineKeyboardMarkup

    async def send():
        bot = next(a for p, a in runner().adapters.items() if p.value == "telegram")._bot
        started = time.monotonic()
        buttons = [InlineKeyboardButton(label, callback_data=label) for label in ("Yes", "No")]
        await bot.send_message(chat_id, text, reply_markup=InlineKeyboardMarkup([buttons]))
        return started

    return asyncio.run_coroutine_threadsafe(send(), runner()._gateway_loop).result(60)


def waiters():
    from hermes_dq.core.host import survivors

    engines = [p.engine for load in survivors._loads.values() for p in load.profiles.values()]
    return sum(len(engine._control._lines) for engine in engines)


def watch_hook(count_file_calls):
    """From now on, note of each pass through our hook its time, or else its calls on files."""
    from hermes_cli.plugins import get_plugin_manager

    callbacks = get_plugin_manager()._hooks[HOOK]
    (index,) = [n for n, one in enumerate(callbacks) if one is not drop_chatter]
    ours = getattr(callbacks[index], "ours", callbacks[index])

    def timed(**arguments):
        started = time.perf_counter()
        result = ours(**arguments)
        passes.append(time.perf_counter() - started)
        return result

    def traced(**arguments):
        calls = []
        sys.setprofile(lambda _frame, event, called: event == "c_call" and calls.append(called))
        try:
            return ours(**arguments)
        finally:
            sys.setprofile(None)
            modules = (call.__module__ or type(call.__self__).__module__ for call in calls)
            passes.append(sum(module in FILE_MODULES for module in modules))

    callbacks[index] = traced if count_file_calls else timed
    callbacks[index].ours = ours
    passes.clear()


def hook_passes():
    return passes


def drop_chatter(event, **_):
    """Every plugin's hook still sees these messages, but they start no turn."""
    return {"action": "skip", "reason": "meter"} if (event.text or "").startswith(CHATTER) else None


def obey(path):
    path.unlink(missing_ok=True)
    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        while True:
            with server.accept()[0] as connection, connection.makefile("rw") as lines:
                name, arguments = json.loads(lines.readline())
                try:
                    report = {"result": globals()[name](*arguments)}
                except Exception:
                    report = {"error": traceback.format_exc()}
                json.dump(report, lines)


def register(ctx):
    if "gateway" in sys.argv and not any(t.name == "meter" for t in threading.enumerate()):
        time_every_step()
        ctx.register_hook(HOOK, drop_chatter)
        path = Path(os.environ["HARNESS_ROOT"], "meter.sock")
        threading.Thread(target=obey, args=[path], name="meter", daemon=True).start()
