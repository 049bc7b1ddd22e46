"""Finding a user's file and opening it as text, plain or gzip, or saying why that cannot be."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError
from discrim_learn.io import limits

FilePath = str | os.PathLike[str]

BLOCK_CHARACTERS = 2**18  # About so much text is read at a time.

_COPY_IT = "Copy what it holds into a text editor or a spreadsheet, and save that as text or CSV."
_TYPE_IT = "Type what it holds into a text editor or a spreadsheet, and save that as text or CSV."
# Files that no encoding turns into text: their suffixes, what they are, and what to do instead.
_NOT_TEXT = [
    (".pdf", "a PDF", _COPY_IT),
    (".doc .docx .docm", "a Word document", _COPY_IT),
    (".odt .pages .rtf", "a word processor's document", _COPY_IT),
    (".ppt .pptx .odp", "a presentation", _COPY_IT),
    (".epub", "an e-book", _COPY_IT),
    (".png .jpg .jpeg .gif .bmp .tif .tiff .webp .heic .svg", "an image", _TYPE_IT),
    (".wav .mp3 .m4a .flac .ogg .mp4 .mov", "a recording", _TYPE_IT),
    (".zip .7z .rar .tar .tgz", "an archive", "Unpack it, and choose a file from it."),
]


def as_path(path: object) -> Path:
    """A user's file name as a Path."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the name of a file, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))


def existing(path: object) -> Path:
    """The Path of a file that is there to be read."""
    file = as_path(path)
    if not os.path.exists(file) or file.is_dir():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    return file


def is_gzip(path: Path) -> bool:
    """Whether the name says that the file is compressed."""
    return path.suffix.lower() == ".gz"


def is_hidden(path: Path, folder: Path) -> bool:
    """Whether a file under `folder` is hidden, or lies in a hidden subfolder of it."""
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def format_suffix(path: Path) -> str:
    """The suffix that names the format: ".csv" for words.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(
    path: FilePath, encoding: str = "utf-8", errors: str = "strict", newline: str | None = None
) -> Iterator[TextIO]:
    """A plain or gzip file as text. Trouble with its bytes inside the block is an InputError."""
    file = existing(path)
    for suffixes, kind, fix in _NOT_TEXT:
        if format_suffix(file) in suffixes.split():
            raise InputError(f"{path} is {kind}, not plain text or a table.", fix)
    try:
        with _open(file, encoding, errors, newline) as text:
            yield text
    except UnicodeError as error:
        if _has_mark_of_utf16(file) and not codecs.lookup(encoding).name.startswith("utf-16"):
            raise InputError(
                f"{path}, line 1: this is not {encoding} text but UTF-16, as E-Prime and Excel's "
                "Unicode Text write it. Save it as UTF-8.",
                Hint("Or read it as it is, with {}.", encoding="utf-16"),
            ) from error
        line = _first_undecodable_line(file, encoding)
        place = str(path) if line is None else f"{path}, line {line}"
        raise not_text(place, encoding) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is cut short, damaged or not gzip ({error}). Copy or compress it again; "
            "if it is plain text, take .gz off its name."
        ) from error


def read_text(path: FilePath, encoding: str = "utf-8") -> str:
    """All the text of a plain or gzip file."""
    with open_text(path, encoding) as text:
        return text.read()


def line_blocks(path: FilePath, encoding: str) -> Iterator[list[str]]:
    """A file's lines without their ends, many at a time, which is faster than one by one."""
    lines_read = 0
    with open_text(path, encoding) as text:
        while True:
            block = text.read(BLOCK_CHARACTERS)
            if not block:
                return
            block += text.readline(limits.LINE_CHARACTERS + 1)
            refuse_nul(block, lines_read, path, encoding)
            lines = block.removesuffix("\n").split("\n")
            lines_read += len(lines)
            if len(lines[-1]) > limits.LINE_CHARACTERS:  # The other lines fit into one block.
                raise line_too_long(path, lines_read, "Put each row on a line of its own.")
            yield lines


def not_text(place: str, encoding: str) -> InputError:
    """The refusal of bytes that the encoding cannot read."""
    return InputError(
        f"{place}: this is not {encoding} text. Save it as UTF-8.",
        Hint('Or name its encoding, such as {} or "utf-16" for Windows.', encoding="cp1252"),
        "The name of a gzip file must end in .gz, and that of a workbook in .xlsx.",
    )


def line_too_long(path: FilePath, line: int, fix: str) -> InputError:
    """The refusal of a line that is over the limit."""
    return InputError(
        f"{path}, line {line}: the line is longer than the limit of "
        f"{limits.LINE_CHARACTERS:,} characters. {fix}"
    )


def refuse_nul(block: str, lines_before: int, path: FilePath, encoding: str) -> None:
    """Refuse a block with a NUL. No text has one, but UTF-16 read as UTF-8 is full of them."""
    if "\0" in block:
        line = lines_before + block.count("\n", 0, block.index("\0")) + 1
        raise InputError(
            f"{path}, line {line}: there is a NUL character, so this is not {encoding} text. "
            "Save it as UTF-8.",
            Hint("Or name its encoding, such as {}.", encoding="utf-16-le"),
        )


def _open(path: Path, encoding: str, errors: str, newline: str | None = None) -> TextIO:
    try:
        "".encode(encoding)
    except (LookupError, TypeError) as error:
        raise InputError(
            f'There is no text encoding {encoding!r}. Give one such as "utf-8" or "cp1252".'
        ) from error
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"  # This skips the byte-order mark that Windows programs write.
    binary = _LimitedGzip(path) if is_gzip(path) else path.open("rb")
    return io.TextIOWrapper(binary, encoding, errors, newline)


def _has_mark_of_utf16(path: Path) -> bool:
    if not path.is_file():  # A pipe cannot be read again.
        return False
    with path.open("rb") as file:
        return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _first_undecodable_line(path: Path, encoding: str) -> int | None:
    """The number of the line with the first bad byte, if reading the file again shows it."""
    if not path.is_file():  # A pipe cannot be read again.
        return None
    with (
        suppress(UnicodeError, EOFError, zlib.error, OSError),
        _open(path, encoding, "replace") as text,
    ):
        for number, line in enumerate(text, 1):
            if "\N{REPLACEMENT CHARACTER}" in line:
                return number
    return None


class _LimitedGzip(gzip.GzipFile):
    """Looks ahead once if the file unpacks suspiciously well, to refuse it before it is parsed."""

    is_within_limit = False

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:  # Reading everything goes through the check in `read1`.
            return b"".join(iter(self.read1, b""))
        return super().read(size)

    def read1(self, size: int = -1) -> bytes:
        data = super().read1(size)
        if not self.is_within_limit and self.tell() > limits.GZIP_RATIO * self._packed_so_far():
            self._refuse_if_too_large()
            self.is_within_limit = True
        return data

    def _packed_so_far(self) -> int:
        return os.lseek(self.fileno(), 0, os.SEEK_CUR)

    def _refuse_if_too_large(self) -> None:
        limit = max(limits.GZIP_BYTES, limits.GZIP_RATIO * os.path.getsize(self.name))
        with gzip.open(self.name) as ahead:
            while ahead.read(2**22):
                if ahead.tell() > limit:
                    raise InputError(
                        f"{self.name} unpacks to more than the limit of {limit:,} bytes for a "
                        "file of its size. If that is intended, unpack it and read the plain file."
                    )
