"""The test's end of `probe_plugin`."""

import json
import uuid
from pathlib import Path

from tests.harness import wait_until

PROBE = {"probe": Path(__file__).with_name("probe_plugin.py").read_text()}


def probe(gateway, function, *arguments):
    """Call a function of `probe_plugin` inside a gateway that has `plugins=PROBE`."""
    draft = gateway.root / uuid.uuid4().hex
    draft.write_text(json.dumps([function, arguments]))
    draft.replace(draft.with_suffix(".order"))
    wait_until(draft.with_suffix(".report").exists, f"the probe to {function}")
    report = json.loads(draft.with_suffix(".report").read_text())
    assert "error" not in report, report["error"]
    return report["result"]
