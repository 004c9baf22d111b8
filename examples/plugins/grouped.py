"""A counter format in Python. `../grouped-counters` is the same in Rust."""

import cipherline

GROUP, MAJOR_BITS = 16, 32
LARGEST_MAJOR = (1 << MAJOR_BITS) - 1


class Grouped(cipherline.CounterFormat):
    """Split counters in groups, each with a major of its own, so that an overflow rewrites less."""

    name = "grouped"
    extends = "sc64"
    arity = 64
    minor_bits = cipherline.setting(5, "Width of a minor counter. Up to 5 leave room for the tag.")

    def __init__(self) -> None:
        self.group_bits = MAJOR_BITS + GROUP * self.minor_bits
        self.bits = self.arity // GROUP * self.group_bits
        self.largest_minor = (1 << self.minor_bits) - 1
        # Tables and masks, since this runs for every request.
        self.majors = [slot // GROUP * self.group_bits for slot in range(self.arity)]
        self.minors = [
            start + MAJOR_BITS + slot % GROUP * self.minor_bits
            for slot, start in enumerate(self.majors)
        ]

    def get(self, node: int, slot: int) -> int:
        major = node >> self.majors[slot] & LARGEST_MAJOR
        return major << self.minor_bits | node >> self.minors[slot] & self.largest_minor

    def try_raise(self, node: int, slot: int, value: int) -> int | None:
        if value >> self.minor_bits != node >> self.majors[slot] & LARGEST_MAJOR:
            return None
        place = self.minors[slot]
        return node ^ ((node >> place ^ value) & self.largest_minor) << place

    def group(self, node: int, slot: int) -> range:
        return range(slot - slot % GROUP, slot - slot % GROUP + GROUP)

    def relevel(self, node: int, slots: range, value: int) -> int | None:
        major, minor = divmod(value, self.largest_minor + 1)
        if major > LARGEST_MAJOR:
            return None
        group = major + sum(minor << MAJOR_BITS + at * self.minor_bits for at in range(GROUP))
        start = self.majors[slots.start]
        return node & ~((1 << self.group_bits) - 1 << start) | group << start
