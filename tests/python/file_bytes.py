"""Finding the parts of a Vortex file by the format alone, to measure them or to damage them."""

import struct

DTYPE, LAYOUT, STATISTICS, FOOTER = 0, 1, 2, 3
MIN, MAX, NULL_COUNT, NAN_COUNT = 0, 2, 8, 10


class FileBytes:
    """A changeable copy of a file. A FlatBuffers table is given by its position."""

    def __init__(self, path):
        self.data = bytearray(path.read_bytes())

    def read(self, form, at):
        return struct.unpack_from("<" + form, self.data, at)[0]

    def write(self, form, at, value):
        struct.pack_into("<" + form, self.data, at, value)

    def follow(self, at):
        return at + self.read("I", at)

    def slot(self, table, index):
        """Where a table's member lies, or None."""
        vtable = table - self.read("i", table)
        entry = 4 + 2 * index
        offset = self.read("H", vtable + entry) if entry < self.read("H", vtable) else 0
        return table + offset if offset else None

    def vector(self, table, index):
        """Where a vector's items start, and how many there are."""
        at = self.slot(table, index)
        return (0, 0) if at is None else (self.follow(at) + 4, self.read("I", self.follow(at)))

    def tables(self, table, index):
        start, count = self.vector(table, index)
        return [self.follow(start + 4 * i) for i in range(count)]

    def extent(self, which):
        """Where one of the footer's parts starts, and its size."""
        postscript = self.follow(len(self.data) - 8 - self.read("H", len(self.data) - 6))
        place = self.follow(self.slot(postscript, which))
        return self.read("Q", self.slot(place, 0)), self.read("I", self.slot(place, 1))

    def part(self, which):
        return self.follow(self.extent(which)[0])

    def statistics(self, column):
        return self.tables(self.part(STATISTICS), 0)[column]

    def segments(self, column):
        """Each segment of a column as (offset, size, rows), in the order of its layouts."""
        specs, _ = self.vector(self.part(FOOTER), 2)

        def below(layout):
            start, count = self.vector(layout, 4)
            for i in range(count):
                spec = specs + 16 * self.read("I", start + 4 * i)
                rows = self.read("Q", self.slot(layout, 1))
                yield self.read("Q", spec), self.read("I", spec + 8), rows
            for child in self.tables(layout, 3):
                yield from below(child)

        return list(below(self.tables(self.part(LAYOUT), 3)[column]))

    def replace(self, old, new, segment=None):
        """Changes the one place that holds `old`, in a segment or else in the file."""
        start, size = segment[:2] if segment else (0, len(self.data))
        assert len(old) == len(new)
        assert self.data.count(old, start, start + size) == 1
        at = self.data.index(old, start)
        self.data[at : at + len(old)] = new

    def save(self, path):
        path.write_bytes(self.data)
        return path
