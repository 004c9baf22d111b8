from ..paper import Paper
from .claims import CLAIMS, TRAIT_RUNS, TRAITS
from .experiments import CHASE, DESIGN
from .figures import plots

PAPER = Paper("counter-light-2024", DESIGN, CLAIMS, {}, TRAITS, TRAIT_RUNS, plots, {"chase": CHASE})
