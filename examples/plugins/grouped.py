"""A counter format in Python. `../grouped-counters` is the same in Rust."""

import cipherline

GROUP, MAJOR_BITS = 16, 32


class Grouped(cipherline.CounterFormat):
    """Split counters in groups, each with a major of its own, so that an overflow rewrites less."""

    name = "grouped"
    extends = "sc64"
    arity = 64
    minor_bits = cipherline.setting(5, "Width of a minor counter. Up to 5 leave room for the tag.")

    def __init__(self) -> None:
        self.group_bits = MAJOR_BITS + GROUP * self.minor_bits
        self.bits = self.arity // GROUP * self.group_bits
        self.minors = 1 << self.minor_bits

    def get(self, node: int, slot: int) -> int:
        group = node >> slot // GROUP * self.group_bits
        minor = group >> MAJOR_BITS + slot % GROUP * self.minor_bits
        return group % (1 << MAJOR_BITS) * self.minors + minor % self.minors

    def try_raise(self, node: int, slot: int, value: int) -> int | None:
        old = self.get(node, slot)
        if value // self.minors != old // self.minors:
            return None
        place = slot // GROUP * self.group_bits + MAJOR_BITS + slot % GROUP * self.minor_bits
        return node + (value - old << place)

    def group(self, node: int, slot: int) -> range:
        return range(slot - slot % GROUP, slot - slot % GROUP + GROUP)

    def relevel(self, node: int, slots: range, value: int) -> int | None:
        major, minor = divmod(value, self.minors)
        if major >> MAJOR_BITS:
            return None
        group = major + sum(minor << MAJOR_BITS + at * self.minor_bits for at in range(GROUP))
        start = slots.start // GROUP * self.group_bits
        return node & ~((1 << self.group_bits) - 1 << start) | group << start
