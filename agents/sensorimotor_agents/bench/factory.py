"""A user's `make_agent`: how it is found, called and told from another."""

import contextlib
import functools
import hashlib
import importlib
import inspect
import os
import pickle
import re
import sys
import sysconfig
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from sensorimotor_gym.checks import is_ours

_CLASS_ID = re.compile(rb"[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}")
"""cloudpickle tags each class with a random UUID, which would differ in every process."""


class Factory:
    """Makes agents. Its `repr` changes with their code, so that no kept trial goes stale.

    Attributes:
        name: What the results call the agent.
    """

    def __init__(self, make_agent: Callable[..., Any], name: str | None = None) -> None:
        if not callable(make_agent):
            raise TypeError(
                "make_agent must be a function or a class that takes an env and returns an agent, "
                f"got {make_agent!r:.80}"
            )
        self._make_agent = inner = make_agent
        while isinstance(inner, functools.partial):
            inner = inner.func
        self._module = getattr(inner, "__module__", None) or ""
        self.name = name or getattr(inner, "__name__", type(inner).__name__).strip("<>")

    def make(self, env: Any, seed: int) -> Any:
        """Returns a new agent, which gets `seed` if it takes one."""
        parameters = inspect.signature(self._make_agent).parameters.values()
        takes_seed = any(
            each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters
        )
        agent = self._make_agent(env, **({"seed": seed} if takes_seed else {}))
        if not (hasattr(agent, "learn") and hasattr(agent, "predict")):
            raise TypeError(f"an agent needs learn and predict, but make_agent gave {agent!r:.80}")
        return agent

    def __repr__(self) -> str:
        return self._fingerprint

    @functools.cached_property
    def _fingerprint(self) -> str:
        """A hash of the function as it is loaded, the project's files, and what is installed."""
        sources = _sources_near(self._module)
        digest = hashlib.sha256(_CLASS_ID.sub(b"", _as_loaded(self._make_agent, sources)))
        installed = sorted(f"{each.name} {each.version}" for each in metadata.distributions())
        digest.update(repr(installed).encode())
        for path in sources:
            with contextlib.suppress(OSError):
                digest.update(path.read_bytes())
        return digest.hexdigest()


def is_installed(path: Path) -> bool:
    """Says whether a file belongs to Python or to an installed package."""
    in_packages = {"site-packages", "dist-packages"} & {*path.parts}
    return bool(in_packages) or path.is_relative_to(sysconfig.get_path("stdlib"))


def _as_loaded(make_agent: Any, sources: list[Path]) -> bytes:
    """Pickles a function with the code and the settings that it uses from some files."""
    own = {str(path) for path in sources if not is_installed(path)}
    passed_over = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if getattr(module, "__dict__", {}).get("__file__") in own
        and module.__name__ == name
        and not (name in passed_over or is_ours(f"{name}."))
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(make_agent))
    except pickle.PicklingError, TypeError:  # What cannot be compared is never reused.
        return os.urandom(16)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _sources_near(module: str) -> list[Path]:
    """Returns the Python files of a module's package, and of the scripts and packages beside it."""
    file = getattr(sys.modules.get(module.partition(".")[0]), "__file__", None)
    file = file or getattr(sys.modules.get(module), "__file__", None)
    if file is None:
        return []
    folder = Path(file).parent
    root = folder.parent if Path(file).stem == "__init__" else folder
    if is_installed(root):  # Its neighbours there have versions.
        return [Path(file)] if root == folder else sorted(folder.rglob("*.py"))
    packages = [path.parent for path in root.glob("*/__init__.py")]
    return sorted([*root.glob("*.py"), *(path for each in packages for path in each.rglob("*.py"))])


def find_factory(reference: str) -> Callable[..., Any]:
    """Returns what `package.module:name` names. The module may be in the working folder."""
    module, _, name = reference.rpartition(":")
    if not (name and all(part.isidentifier() for part in module.split("."))) or module.endswith(
        ".py"
    ):
        raise ValueError(
            f"the agent must be given as package.module:make_agent, got {reference!r}; "
            "for make_agent in my_agent.py, write my_agent:make_agent"
        )
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found: Any = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise ValueError(f"{reference} cannot be loaded: {error}") from None
    if not callable(found):
        raise ValueError(f"{reference} must be a function or a class, got {found!r:.80}")
    make_agent: Callable[..., Any] = found
    return make_agent
