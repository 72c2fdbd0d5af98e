"""Immersive assembly with spring hands.

The stable interface is the command line, the file formats and the names in `__all__` here.
Every subpackage and module is private and may change in any release.
"""

__all__ = ["__version__"]

__version__ = "0.1.0"
