"""Reading briefs from TOML: the presets, and users' files."""

import tomllib
from pathlib import Path

from rdd_core.briefs.schema import Brief, parse_brief
from rdd_core.errors import InputError
from rdd_core.runtime import storage

MAX_BYTES = 1 << 20
PRESETS = storage.ROOT / "assets" / "presets"


def brief_from_toml(data: bytes, source: str = "The brief") -> Brief:
    if len(data) > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES >> 20} MB for a brief.")
    try:
        return parse_brief(tomllib.loads(data.decode("utf-8-sig")), source)
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8, as TOML must be: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be a brief.") from None


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_brief(name: str | Path) -> Brief:
    """A preset by name, or a TOML file."""
    path = PRESETS / f"{name}.toml" if name in preset_names() else Path(name)
    if not path.is_file():
        raise InputError(
            f"No brief {str(name)!r}: give a TOML file or {', '.join(preset_names())}."
        )
    with path.open("rb") as file:
        return brief_from_toml(file.read(MAX_BYTES + 1), path.name)
