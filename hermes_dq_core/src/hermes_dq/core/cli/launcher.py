"""The `hermes-dq` of a directory install, where no installer has made one."""

from __future__ import annotations

import shlex
import sys
import tempfile
from pathlib import Path

from hermes_dq.core.questions.errors import StoreError

_HEADER = "#!/bin/sh\n# Written by `hermes deferred-questions setup`, which may replace it.\n"
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); "
    "from hermes_dq.core.cli import main; sys.exit(main())"
)
_SOURCE = Path(__file__).resolve().parents[3]


def is_directory_install() -> bool:
    return _SOURCE.name == "src" and (_SOURCE.parents[1] / "plugin.yaml").is_file()


def launcher_path() -> Path:
    return Path.home() / ".local" / "bin" / "hermes-dq"


def install_launcher() -> str:
    """Write the launcher: `written`, `current`, or `taken` if another file has its name."""
    path, script = launcher_path(), _script().encode(errors="surrogateescape")
    try:
        if path.is_symlink() or path.is_dir():
            return "taken"
        if path.exists():
            present = path.read_bytes()
            if not present.startswith(_HEADER.encode()):
                return "taken"
            if present == script and path.stat().st_mode & 0o100:
                return "current"
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(script)
            draft.chmod(0o755)
            draft.replace(path)
    except OSError as error:
        raise StoreError(
            f"cannot write {path}: {error.strerror}",
            hint="`hermes deferred-questions` takes the same verbs.",
        ) from error
    return "written"


def _script() -> str:
    # -P keeps a json.py in the caller's folder from standing in for Python's own.
    return f"""{_HEADER}python={shlex.quote(sys.executable)}
source={shlex.quote(str(_SOURCE))}
if [ ! -x "$python" ] || [ ! -d "$source" ]; then
    echo 'hermes-dq: Hermes or the plugin has moved. Run: hermes deferred-questions setup' >&2
    exit 1
fi
exec "$python" -P -c {shlex.quote(_START)} "$source" "$@"
"""
