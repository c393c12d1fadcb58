"""The benchmark's programs: each is a kernel in a C++ file here, and one twin for the peers."""

import importlib
import pkgutil

from .bars import bar_of
from .catalog import PROGRAMS, Argument, Maker, Program

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f".{module.name}", __name__)

__all__ = ["PROGRAMS", "Argument", "Maker", "Program", "bar_of"]
