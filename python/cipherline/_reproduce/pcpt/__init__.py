from ..paper import Paper
from .causes import CAUSES
from .claims import CLAIMS, TRAIT_RUNS, TRAITS
from .experiments import COLLISIONS, DESIGN
from .figures import plots

PAPER = Paper("pcpt-2021", DESIGN, CLAIMS, CAUSES, TRAITS, TRAIT_RUNS, plots, COLLISIONS)
