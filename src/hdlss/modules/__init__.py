"""Modules of features that move together, and what they may mean."""

from hdlss.modules._enrichment import enrichment
from hdlss.modules._modules import Modules
from hdlss.modules._traits import trait_associations

__all__ = ["Modules", "enrichment", "trait_associations"]
