from ..paper import Paper
from .causes import CAUSES
from .claims import CLAIMS, TRAIT_RUNS, TRAITS
from .experiments import DESIGN
from .figures import plots

PAPER = Paper("suh-2003", DESIGN, CLAIMS, CAUSES, TRAITS, TRAIT_RUNS, plots)
