"""The layout of `model.ner`: a header, a description in JSON, and the arrays that it names.

    "NERMODEL", the format version, the length of the JSON, a checksum    4 × 8 bytes
    the JSON, in which {"array": [type, shape, offset]} stands for an array
    the arrays, each at a multiple of 64 bytes from the file's start

Numbers are little-endian. The checksum is XXH3's 64 bits, of all that follows the header.
"""

import json
import math
import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from ner_plugins.core.errors import InputError

MAGIC = b"NERMODEL"
# Raise this when an earlier release would misread a file.
FORMAT_VERSION = 1

_HEADER = struct.Struct("<8sQQQ")
_ALIGNMENT = 64
_CHECKED_AT_ONCE = 1 << 23
_TYPES = ("bool", "uint8", "int32", "int64", "uint64", "float16", "float32", "float64")

Content = bytes | mmap.mmap


def damaged(cause: object) -> InputError:
    return InputError(f"is cut short or damaged ({cause}); copy it again")


def write_model_file(description: dict[str, Any], path: Path) -> None:
    """`description` holds what JSON can, and numpy arrays."""
    blocks: list[memoryview | bytes] = []
    size = 0

    def placed(array: np.ndarray) -> dict[str, Any]:
        nonlocal size
        offset, size = size, _aligned(size + array.nbytes)
        content = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        blocks.extend(
            [content.reshape(-1).view(np.uint8).data, bytes(size - offset - array.nbytes)]
        )
        return {"array": [array.dtype.name, array.shape, offset]}

    text = json.dumps(description, default=placed).encode()
    blocks.insert(0, text.ljust(_aligned(_HEADER.size + len(text)) - _HEADER.size))
    checksum = xxh3_64()
    for block in blocks:
        checksum.update(block)
    with path.open("wb") as file:
        file.write(_HEADER.pack(MAGIC, FORMAT_VERSION, len(blocks[0]), checksum.intdigest()))
        file.writelines(blocks)


def read_model_file(content: Content) -> dict[str, Any]:
    """The description, whose arrays are views of `content`."""
    if content[: len(MAGIC)] != MAGIC:
        raise InputError(
            "is cut short, damaged or no model; name the model.ner or the model.tar.gz that "
            "`allennlp train` wrote"
        )
    if len(content) < _HEADER.size:
        raise damaged("it ends within its header")
    _, version, length, checksum = _HEADER.unpack_from(content)
    if version > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, and this ner-plugins reads up to {FORMAT_VERSION}; "
            "upgrade ner-plugins"
        )
    if version < 1 or _checksum_of(content) != checksum:
        raise damaged("its checksum differs")
    arrays_start = _HEADER.size + length

    def with_arrays(entry: dict[str, Any]) -> Any:
        if len(entry) > 1 or not isinstance(entry.get("array"), list):
            return entry
        kind, shape, offset = entry["array"]
        if kind not in _TYPES or min([offset, *shape]) < 0:
            raise ValueError(f"no array is {entry['array']}")
        dtype = np.dtype(kind).newbyteorder("<")
        return np.frombuffer(content, dtype, math.prod(shape), arrays_start + offset).reshape(shape)

    try:
        return json.loads(content[_HEADER.size : arrays_start], object_hook=with_arrays)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise damaged(error) from None


def _checksum_of(content: Content) -> int:
    checksum = xxh3_64()
    with memoryview(content) as view:
        for start in range(0, len(content), _CHECKED_AT_ONCE):
            checksum.update(view[max(start, _HEADER.size) : start + _CHECKED_AT_ONCE])
            # Most rows of a large table are never needed, so they should not stay in memory.
            if isinstance(content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                content.madvise(mmap.MADV_DONTNEED, start, _CHECKED_AT_ONCE)
    return checksum.intdigest()


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
