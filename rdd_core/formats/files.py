"""Files as bytes in memory: gathering them, unpacking zips, and writing zips and CSV."""

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath

import pandas as pd
from bs4.dammit import UnicodeDammit

from rdd_core.errors import InputError

MAX_FILE_BYTES = 500_000_000
MAX_TOTAL_BYTES = 1_000_000_000  # of a folder, or of a zip once unpacked
MAX_FILES = 100_000

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Upload:
    """A file from the browser, the disk or a zip. Its name is never used as a path."""

    name: str
    data: bytes = field(repr=False)

    def __post_init__(self) -> None:
        _check_sizes(self.name, [len(self.data)])

    @property
    def suffix(self) -> str:
        """The extension in lower case, with its dot."""
        return PurePath(self.name).suffix.lower()

    def text(self) -> str:
        """The content, saved as UTF-8, UTF-16 or Windows-1252, with plain line ends."""
        decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"])
        text = decoded.unicode_markup
        if text is None or "\0" in text:
            raise InputError(f"{self.name} is not readable text; save it as UTF-8.")
        return io.StringIO(text, newline=None).read()


def gather(paths: Iterable[str | Path]) -> list[Upload]:
    """Read files, folders (at any depth, in name order) and zips."""
    uploads: list[Upload] = []
    total = 0
    for path in map(Path, paths):
        try:
            files = _listing(path) if path.is_dir() else [path]
            _check_sizes(str(path), [file.stat().st_size for file in files])
            for file in files:
                name = file.relative_to(path).as_posix() if path.is_dir() else file.name
                found = unpack(Upload(name, file.read_bytes()))
                uploads += found
                total += sum(len(upload.data) for upload in found)
                _check_totals(str(path), len(uploads), total)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return uploads


def unpack(upload: Upload) -> list[Upload]:
    """The files in a zip, in name order. Any other upload comes back alone."""
    if upload.suffix != ".zip":
        return [upload]
    with open_zip(upload) as archive:
        names = sorted(
            entry.filename
            for entry in archive.infolist()
            if not entry.is_dir() and not _is_hidden(PurePosixPath(entry.filename))
        )
        if not names:
            raise InputError(f"{upload.name} holds no files.")
        return [Upload(name, archive.read(name)) for name in names]


@contextlib.contextmanager
def open_zip(upload: Upload) -> Iterator[zipfile.ZipFile]:
    """Open a zip, or a format built on one, if its contents are within the limits.

    Damage that shows only when an entry is read within the block raises InputError too.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(upload.data)) as archive:
            sizes = [entry.file_size for entry in archive.infolist()]
            _check_sizes(f"{upload.name}, unpacked,", sizes)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError):
        raise InputError(
            f"{upload.name} is damaged, needs a password, or is not a {upload.suffix} file."
        ) from None


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of the named contents. Equal contents give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that a spreadsheet would run gets a leading apostrophe.

    Excel needs a byte-order mark to read anything but ASCII, and other programs are best without.
    """
    safe = frame.apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(csv_text)
    )
    text = safe.rename(columns=csv_text).to_csv(index=False, lineterminator="\r\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def safe_name(text: str) -> str:
    """A file name, at most 60 characters, that is valid on every system and names no folder."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-")[:60].rstrip(".") or "design"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def safe_names(texts: Iterable[str]) -> list[str]:
    """`safe_name` of each, numbered where two would be one file on any system."""
    names: dict[str, str] = {}
    for stem in map(safe_name, texts):
        name, number = stem, len(names)
        while name.casefold() in names:
            name = f"{stem}-{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def csv_text(cell: object) -> object:
    """A cell as `csv_bytes` writes it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def plain_text(cell: str) -> str:
    """The reverse of `csv_text`."""
    return cell[1:] if csv_text(cell[1:]) == cell else cell


def _is_hidden(path: PurePath) -> bool:
    """Whether a system or an open spreadsheet, rather than the user, made this file."""
    return path.name in ("Thumbs.db", "desktop.ini") or any(
        part.startswith((".", "~$", "__MACOSX")) for part in path.parts
    )


def _listing(folder: Path) -> list[Path]:
    files = []
    for path in folder.rglob("*"):
        if path.is_file() and not _is_hidden(path.relative_to(folder)):
            files.append(path)
            _check_totals(str(folder), len(files), 0)
    if not files:
        raise InputError(f"{folder} holds no files.")
    return sorted(files)


def _check_sizes(name: str, sizes: list[int]) -> None:
    if max(sizes, default=0) > MAX_FILE_BYTES:
        raise InputError(
            f"{name} has {max(sizes) / 1e6:,.0f} MB in one file; "
            f"the limit is {MAX_FILE_BYTES / 1e6:,.0f} MB."
        )
    _check_totals(name, len(sizes), sum(sizes))


def _check_totals(name: str, count: int, size: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds more than the limit of {MAX_FILES:,} files.")
    if size > MAX_TOTAL_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_TOTAL_BYTES / 1e6:,.0f} MB.")
