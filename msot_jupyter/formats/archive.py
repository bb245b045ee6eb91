"""Unpacks a gzipped file, or the files of a zip that could be a profile's."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from msot_jupyter.formats.launches import MAX_ENTRIES, SUFFIXES, is_skipped

MAX_UNPACKED_BYTES = 8 << 30

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b\x08"
_EMPTY_ZIP = b"PK\x05\x06"


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The path itself, or a temporary copy of an archive's content. Errors then name the archive."""
    head = b""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(13)
    # A container may start with any bytes, since they are a size; its JSON starts at byte 12.
    if not head.startswith((_ZIP, _EMPTY_ZIP, _GZIP)) or head.endswith(b"Z{"):
        yield path
        return
    with TemporaryDirectory(prefix="msot-") as folder:
        target = Path(folder) / (path.stem.strip(".") or "profile")
        try:
            if head.startswith(_GZIP):
                with gzip.open(path) as file:
                    _copy(file, target, path)
            else:
                _unzip(path, target)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, UnicodeError) as error:
            raise ValueError(f"{path}: the archive is truncated or damaged: {error}") from None
        except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
            raise ValueError(f"{path}: the archive cannot be unpacked: {error}") from None
        try:
            yield target
        except ValueError as error:
            error.args = (str(error).replace(str(target), str(path)),)
            raise


def _too_large(path: Path) -> ValueError:
    return ValueError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")


def _unzip(path: Path, target: Path) -> None:
    target.mkdir()
    with zipfile.ZipFile(path) as archive:
        wanted = {}
        for member in archive.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/").replace(":", "_").lstrip("/"))
            # Skipping names that start with a dot also keeps ".." from leading out of the folder.
            if (
                name.suffix.lower() in (*SUFFIXES, ".npz")
                and not member.is_dir()
                and not any(map(is_skipped, name.parts))
            ):
                wanted[name] = member
        if len(wanted) > MAX_ENTRIES:
            raise ValueError(f"{path} has more than the limit of {MAX_ENTRIES:,} files")
        if sum(member.file_size for member in wanted.values()) > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        if not wanted:
            raise ValueError(f"{path}: the archive holds no result of `msprof op` or msKPP, and no trace")
        for name, member in wanted.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as file:
                _copy(file, target / name, path)


def _copy(file: IO[bytes] | gzip.GzipFile, target: Path, archive: Path) -> None:
    with target.open("wb") as copy:
        while piece := file.read(1 << 20):
            copy.write(piece)
            if copy.tell() > MAX_UNPACKED_BYTES:
                raise _too_large(archive)
