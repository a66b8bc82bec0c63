"""Hermes's own adapters, cut off just above the network, take the driver's text literally."""

import json
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.gateway


def test_markup_stays_and_a_named_file_is_not_uploaded(tmp_path):
    from tests.harness.gateway import SITE, hermes_python

    report = tmp_path / "report.pdf"
    report.write_text("private")
    text = f"Delete *.a *.b and ![x](y) and {report} now?"
    sources = Path(__file__).parents[2].glob("hermes_dq_*/src")
    environ = {
        "HOME": str(tmp_path),
        "HERMES_HOME": str(tmp_path),
        "HARNESS_ROOT": str(tmp_path),
        "HERMES_DISABLE_LAZY_INSTALLS": "1",
        "PYTHONPATH": os.pathsep.join(map(str, [SITE, *sources])),
    }
    (tmp_path / "patches.json").write_text("[]")
    script = Path(__file__).with_name("real_adapters.py")
    run = subprocess.run(
        [hermes_python(), script, text], env=environ, cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    wire = json.loads(run.stdout.splitlines()[-1])

    assert wire["ours"]["bluebubbles"] == [text]
    assert wire["ours"]["mattermost"] == [f"```\n{text}\n```"]
    assert str(report) in "".join(wire["ours"]["weixin"]).replace("\n", "")
    assert "uploads" not in wire["ours"]
    assert wire["hermes"]["uploads"] == [str(report)]  # Its own sends are as they were.
