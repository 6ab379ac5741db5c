"""Writes pco_samples.bin: seeded numbers, compressed by pco's own library (pip install pcodec).

Each sample is its ptype, pco mode and delta encoding (a byte each), the FNV-1a hash of its numbers
(u64), its page count (u32), the header and the chunk metadata, and for each page its number of
values (u32) and its bytes. Bytes follow their length (u32). All is little-endian.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pcodec import ChunkConfig, DeltaSpec, ModeSpec, PagingSpec, wrapped

PTYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
CLASSIC, INT_MULT, FLOAT_MULT, FLOAT_QUANT, DICT = range(5)
NO_DELTA, CONSECUTIVE, LOOKBACK, CONV1 = range(4)
PAGES = [531, 3, 258]  # Several batches; shorter than a delta state; a batch that is nearly empty.
COUNT = sum(PAGES)

Sample = tuple[Any, int, Any, int, Any]


def samples() -> Iterator[Sample]:
    """Yields numbers, and the id and the request of both a mode and a delta encoding."""
    random = np.random.default_rng(1)
    classic = (CLASSIC, ModeSpec.classic())
    plain = (NO_DELTA, DeltaSpec.no_op())
    lookback = (LOOKBACK, DeltaSpec.try_lookback())

    def consecutive(order: int) -> tuple[int, Any]:
        return CONSECUTIVE, DeltaSpec.try_consecutive(order)

    def skewed() -> Any:
        return random.geometric(0.3, COUNT) ** 2

    def repeating() -> Any:
        return np.resize(random.integers(0, 2000, 23), COUNT) + (random.random(COUNT) < 0.05)

    for dtype in ["u2", "i4", "u8", "f2", "f4", "f8"]:
        yield (skewed() - 3).astype(dtype), *classic, *plain
        yield repeating().astype(dtype), *classic, *lookback
        few = random.integers(-999, 999, 9).astype(dtype)
        yield random.choice(few, COUNT), DICT, ModeSpec.try_dict(), *plain
    for dtype, order in [("i2", 1), ("u4", 2), ("i8", 1), ("i8", 7)]:
        yield np.cumsum(skewed() - 9).astype(dtype), *classic, *consecutive(order)
    for dtype in ["i2", "u4", "i8"]:
        multiples = (skewed() * 77 + (random.random(COUNT) < 0.1)).astype(dtype)
        yield multiples, INT_MULT, ModeSpec.try_int_mult(77), *plain
    yield (repeating() * 77).astype("i8"), INT_MULT, ModeSpec.try_int_mult(77), *lookback
    for dtype, dropped in [("f2", 4), ("f4", 17), ("f8", 46)]:
        tenths = ((skewed() - 20) * 0.1).astype(dtype)
        tenths[:6] = [-0.0, np.inf, -np.inf, np.nan, np.finfo(dtype).max / 99, -60000.0]
        yield tenths, FLOAT_MULT, ModeSpec.try_float_mult(0.1), *plain
        ramp = (np.cumsum(skewed() % 3) * 0.1).astype(dtype)
        yield ramp, FLOAT_MULT, ModeSpec.try_float_mult(0.1), *consecutive(1)
        coarse = (skewed() % 50 - 9.0).astype(dtype)
        coarse[:2] = [1 / 3, -1 / 3]
        yield coarse, FLOAT_QUANT, ModeSpec.try_float_quant(dropped), *plain
    for dtype in ["i2", "u2", "i4"]:
        wave = (np.sin(np.arange(COUNT) / 9) * 900 + 900 + skewed() % 3).astype(dtype)
        yield wave, *classic, CONV1, DeltaSpec.try_conv1(3)
    for dtype in ["u4", "u8"]:  # Offsets as wide as the numbers.
        yield np.frombuffer(random.bytes(COUNT * int(dtype[1])), dtype).copy(), *classic, *plain
    yield np.full(COUNT, -5, "i8"), *classic, *plain


def fnv1a(data: bytes) -> int:
    digest = 0xCBF29CE484222325
    for byte in data:
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return digest


def sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def main() -> None:
    out = bytearray()
    for numbers, mode, mode_spec, delta, delta_spec in samples():
        paging = PagingSpec.exact_page_sizes(PAGES)
        config = ChunkConfig(mode_spec=mode_spec, delta_spec=delta_spec, paging_spec=paging)
        file = wrapped.FileCompressor()
        chunk = file.chunk_compressor(numbers, config)
        ptype = PTYPES.index(numbers.dtype.str[1:])
        out += struct.pack("<3BQI", ptype, mode, delta, fnv1a(numbers.tobytes()), len(PAGES))
        out += sized(file.write_header()) + sized(chunk.write_meta())
        for page, count in enumerate(PAGES):
            out += struct.pack("<I", count) + sized(chunk.write_page(page))
    Path(__file__).with_name("pco_samples.bin").write_bytes(out)


if __name__ == "__main__":
    main()
