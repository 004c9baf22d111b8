"""A pad predictor in Python."""

import cipherline

PAGE_LINES = 64


class Neighbour(cipherline.PadPredictor):
    """Sequence numbers, guessed from the latest one that was seen in the same page."""

    name = "neighbour"
    extends = "ctr"
    width = 3
    entries = cipherline.setting(1024, "Pages whose latest number is remembered.")

    def __init__(self) -> None:
        self.latest = [0] * self.entries

    def guess(self, line: int) -> list[int]:
        latest = self.latest[line // PAGE_LINES % self.entries]
        return [latest, latest - 1, latest + 1]

    def learn(self, line: int, counter: int) -> None:
        self.latest[line // PAGE_LINES % self.entries] = counter
