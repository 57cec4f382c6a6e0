"""Learners for any Gymnasium env: sensorimotor maps, curious agents, and wrappers for both.

`__init__.pyi` lists the public names. Each is loaded on first use, so that a program pays only for
the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
