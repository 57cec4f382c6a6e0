"""The learners that a sweep compares."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

type Methods = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]
"""Classes, or `functools.partial`s of them with settings; in a dict, under their labels."""


class Method(NamedTuple):
    """A way to make a learner.

    Attributes:
        label: Its name in plots.
        kind: The class, or any function that returns a learner.
        settings: The keyword arguments for that.
    """

    label: str
    kind: Callable[..., Any]
    settings: dict[str, Any]

    def build(self, *arguments: Any, seed: int) -> Any:
        """Returns a new learner, seeded if its class takes a seed."""
        parameters = inspect.signature(self.kind).parameters.values()
        seeded = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
        return self.kind(*arguments, **self.settings | ({"seed": seed} if seeded else {}))

    def columns(self, learner: Any) -> dict[str, Any]:
        """Returns the class name, the label, and a column for each setting that was given."""
        return {"method": type(learner).__name__, "label": self.label, **_flat(self.settings)}

    @property
    def is_ours(self) -> bool:
        """Whether the class and its parts are this project's, whose code a stored trial names."""
        kinds = self.kind, *map(type, self.settings.values())
        packages = {getattr(kind, "__module__", "").partition(".")[0] for kind in kinds}
        return packages <= {"sensorimotor_agents", "builtins", "numpy"}


def as_methods(methods: Methods) -> list[Method]:
    """Returns the methods with their labels, which default to the class and its settings."""
    labelled = methods.items() if isinstance(methods, Mapping) else (("", m) for m in methods)
    found = []
    for label, kind in labelled:
        if not callable(kind):
            raise TypeError(f"a method must be a class or a partial of one, got {kind!r:.80}")
        settings = {}
        if isinstance(kind, functools.partial) and not kind.args:
            settings, kind = kind.keywords, kind.func
        words = [getattr(kind, "__name__", "method"), *(f"{k}={v}" for k, v in settings.items())]
        found.append(Method(label or " ".join(words), kind, settings))
    labels = [method.label for method in found]
    if not labels or len(set(labels)) < len(labels):
        raise ValueError(f"a sweep needs methods with different labels, got {labels}")
    return found


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, value in settings.items():
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            columns |= _flat(fields, f"{prefix}{name}.")
        else:
            plain = value is None or isinstance(value, str | int | float)
            columns[prefix + name] = value if plain else repr(value)
    return columns
