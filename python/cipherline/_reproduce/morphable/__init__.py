from ..paper import Paper
from .claims import CLAIMS, TRAIT_RUNS, TRAITS
from .experiments import DESIGN
from .figures import plots

PAPER = Paper("morphable-2018", DESIGN, CLAIMS, {}, TRAITS, TRAIT_RUNS, plots)
