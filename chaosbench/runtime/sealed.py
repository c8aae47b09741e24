"""Arrays that can be made again, in a file with its own checksum. A damaged one counts as none."""

import zlib
from contextlib import suppress
from pathlib import Path

import safetensors.numpy

from chaosbench.runtime.writing import write_atomically
from chaosbench.typedefs import Arrays


def save(path: Path, arrays: Arrays) -> None:
    content = safetensors.numpy.save(arrays)
    write_atomically(path, _seal(content) + content)


def load(path: Path) -> Arrays | None:
    with suppress(OSError, safetensors.SafetensorError):
        if path.is_file():
            with path.open("rb") as file:
                seal, content = file.read(4), file.read()
            if seal == _seal(content):
                return safetensors.numpy.load(content)
    return None


def _seal(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
