"""Whole programs: each is a kernel in a C++ file here, and one twin for the array libraries."""

from . import (
    analytics,
    learning,
    np_flows,
    np_networks,
    np_others,
    np_products,
    np_solvers,
    np_stencils,
    science,
)
from .catalog import PROGRAMS, Argument, Maker, Program

__all__ = [
    "PROGRAMS",
    "Argument",
    "Maker",
    "Program",
    "analytics",
    "learning",
    "np_flows",
    "np_networks",
    "np_others",
    "np_products",
    "np_solvers",
    "np_stencils",
    "science",
]
