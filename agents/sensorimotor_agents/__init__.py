"""Learners for any Gymnasium env: sensorimotor maps, curious agents, and wrappers for both.

`__init__.pyi` lists the public names. Each is loaded on first use, so that a program pays only for
the libraries that it needs.
"""

import lazy_loader

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)

# `import *` and `help` load every name that is listed, and those of vector envs need an extra.
__all__ = [name for name in _names if "vec" not in name.lower()]


def __dir__() -> list[str]:
    return list(__all__)
