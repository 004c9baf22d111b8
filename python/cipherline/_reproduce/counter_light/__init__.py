from ..paper import Paper
from .causes import CAUSES
from .claims import CLAIMS, TRAITS
from .experiments import CHASE, DESIGN
from .figures import plots

PAPER = Paper("counter-light-2024", DESIGN, CLAIMS, CAUSES, TRAITS, plots, {"chase": CHASE})
