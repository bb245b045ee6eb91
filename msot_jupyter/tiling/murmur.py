"""opbase's variant of MurmurHash3 (x86, 32 bits), which is Austin Appleby's public-domain algorithm."""

import struct
from typing import Any

_MASK = 0xFFFFFFFF


def murmur_hash(data: Any, seed: int = 271828) -> int:
    """The hash of bytes, or of any buffer such as a numpy array.

    opbase takes the bytes that are left over after the last whole word from the start of the data, not
    from its end. So does this, so that keys agree with opbase's: "abcde" and "abcdf" have the same hash.
    """
    octets = memoryview(data).tobytes()
    spare = len(octets) % 4
    state = int(seed) & _MASK
    for (word,) in struct.iter_unpack("<I", octets[: len(octets) - spare]):
        state = (_rotated(state ^ _scrambled(word), 13) * 5 + 0xE6546B64) & _MASK
    state ^= _scrambled(int.from_bytes(octets[:spare], "little")) ^ (len(octets) & _MASK)
    state = (state ^ state >> 16) * 0x85EBCA6B & _MASK
    state = (state ^ state >> 13) * 0xC2B2AE35 & _MASK
    return state ^ state >> 16


def _scrambled(word: int) -> int:
    return _rotated(word * 0xCC9E2D51 & _MASK, 15) * 0x1B873593 & _MASK


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _MASK
