"""Finding a profile's home by Hermes's rules, without importing Hermes."""

from __future__ import annotations

import os
import re
from pathlib import Path

from hermes_dq.core.questions.errors import InvalidInput


def find_home(profile: str | None = None) -> Path:
    """The home of `profile`, or of the one that `hermes` would use if run from here."""
    given = process_home()
    root = _root_of(given)
    if profile is not None:
        return _named_home(root, profile)
    if given.parent.name != "profiles" and (active := _active_profile(root)):
        return _named_home(root, active)
    return given.resolve()


def process_home() -> Path:
    """The home that the environment names, before any profile is chosen."""
    return Path(os.environ.get("HERMES_HOME", "").strip() or _native_root()).expanduser()


def profile_name(home: Path) -> str:
    return home.name if home.parent.name == "profiles" else "default"


def store_folder(home: Path) -> Path:
    return home / "deferred-questions"


def _native_root() -> Path:
    return Path.home() / ".hermes"


def _root_of(home: Path) -> Path:
    if home.resolve().is_relative_to(_native_root().resolve()):
        return _native_root()
    return home.parent.parent if home.parent.name == "profiles" else home


def _active_profile(root: Path) -> str | None:
    try:
        name = (root / "active_profile").read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError):
        return None
    return None if name == "default" else name


def _named_home(root: Path, profile: str) -> Path:
    name = profile.strip().lower()
    if name == "default":
        return root.resolve()
    home = root / "profiles" / name
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and home.is_dir():
        return home.resolve()
    known = ["default", *sorted(path.name for path in root.glob("profiles/[a-z0-9]*/"))]
    raise InvalidInput(
        f"Hermes has no profile named {name[:64]!r}",
        field="profile",
        hint=f"Its profiles are: {', '.join(known)}.",
    )
