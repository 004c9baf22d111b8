"""One paper's claims: their figures, verdicts and causes."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from .design import Form
from .diagnosis import explanation
from .verdicts import weakest

if TYPE_CHECKING:
    from .._types import Document
    from .diagnosis import Cause
    from .paper import Claim, Paper
    from .runs import Order, Runs
    from .verdicts import Figure


class Trial:
    """Fulfil `orders`, then what `judge` returns, and then ask for each `finding`."""

    def __init__(self, paper: Paper, runs: Runs) -> None:
        self.paper, self.runs = paper, runs
        self._figures: dict[str, list[Figure]] = {}
        self._retrials: dict[str, list[tuple[Cause, Runs]]] = {}

    def orders(self) -> list[Order]:
        if not self.paper.claims:
            return self.runs.order(self.paper.trait_runs)
        return [*self.runs.order(), *self.runs.order_fixed(self.paper.fixed_studies)]

    def judge(self) -> list[Order]:
        """Measures each claim, and orders the diagnostics of those that do not agree."""
        orders = []
        for claim in self.paper.claims:
            self.runs.consulted = {}
            figures = self._figures[claim.id] = claim.measure(self.runs)
            needed, self.runs.consulted = self.runs.consulted, {}
            retrials = self._retrials[claim.id] = []
            for cause in self.paper.causes.get(claim.id, []):
                # The miniature tries every diagnostic, so that none can rot.
                is_due = self.runs.form is Form.MINIATURE or any(map(cause.concerns, figures))
                if is_due:
                    changed = self.runs.changed({cause.key: cause.value}, cause.schemes)
                    retrials.append((cause, changed))
                    wanted = {name: own & {*(cause.schemes or own)} for name, own in needed.items()}
                    orders += changed.order(wanted)
        return orders

    def finding(self, claim: Claim) -> Document:
        figures = self._figures[claim.id]
        again = [(cause, claim.measure(runs)) for cause, runs in self._retrials[claim.id]]
        cause, unexplained = explanation(figures, again)
        return {
            "figures": [*map(asdict, figures)],
            "verdict": weakest(figures),
            "cause": cause,
            "unexplained": unexplained,
        }
