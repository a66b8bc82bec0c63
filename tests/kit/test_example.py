"""The tutorial, followed as a reader would follow it, yields the example and a passing suite."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = ("pyproject.toml", "hermes_dq_ntfy.py", "test_contract.py")


def from_tutorial(name):
    page = (ROOT / "docs" / "writing-a-driver.md").read_text(encoding="utf-8")
    blocks = re.findall(rf"<!-- {re.escape(name)} -->\n```\w+\n(.*?)```", page, re.DOTALL)
    return "\n\n".join(blocks)


@pytest.mark.parametrize("name", FILES)
def test_the_tutorial_shows_the_example_exactly(name):
    assert from_tutorial(name) == (ROOT / "examples" / "driver" / name).read_text(encoding="utf-8")


def test_the_tutorial_ends_in_a_passing_suite(tmp_path):
    for name in FILES:
        (tmp_path / name).write_text(from_tutorial(name), encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout
    tally = re.search(r"\d+ passed, \d+ skipped", run.stdout)[0]
    assert tally in (ROOT / "docs" / "writing-a-driver.md").read_text(encoding="utf-8")
