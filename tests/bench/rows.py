"""The rows, in the order in which they run."""

from tests.bench import figures, latency, load, size
from tests.bench.figures import Figure
from tests.bench.rig import Rig

ROWS = {
    "ask": latency.ask,
    "card": latency.card,
    "wait": latency.wait,
    "hook": latency.hook,
    "burst": load.burst,
    "press": load.press,
    "clients": load.clients,
    "long-burst": load.long_burst,
    "million": size.million,
    "idle": size.idle,
}


def loop(rig):
    """Of whichever rows have run."""
    if not rig.steps["running"]:
        return

    def longest(phase, whose):
        return max(steps[whose] for steps in rig.steps[phase])

    took_s, name = longest("running", "ours")
    yield figures.under("our longest step on the event loop", took_s, "ms", 0.02)
    yield Figure(f"  in {name or 'nothing of note'}", "")
    for work, phase, whose in (
        ("ours, of those with no full garbage collection", "running", "ours alone"),
        ("anyone else's", "running", "others"),
        ("ours while the gateway starts", "starting", "ours"),
        ("anyone else's while the gateway starts", "starting", "others"),
    ):
        yield Figure(f"  {work}", figures.shown(longest(phase, whose)[0], "ms"))


def measure(names, sizes):
    with Rig(sizes) as rig:
        for name, row in ROWS.items():
            if name in names:
                yield from row(rig)
    yield from loop(rig)
