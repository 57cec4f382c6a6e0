"""Makes a setting that is assigned after construction take effect, or be refused."""

import dataclasses
import inspect
from collections.abc import Callable
from numbers import Number
from operator import attrgetter
from typing import Any

import numpy as np

_STORED, _UNSET = "_setting_", object()


class Setting(property):
    """An attribute that its constructor sets once.

    A later value goes to the owner's method `_change_<name>`, which puts it into effect and returns
    what is to read back. With no such method it is refused.
    """

    def __init__(self, name: str, advice: str, read: Callable[[Any], Any] | None = None) -> None:
        read = read or attrgetter(_STORED + name)
        super().__init__(read, self._assign, self._delete, f"See {name}.")
        self._name, self._advice = name, advice

    def _assign(self, owner: Any, value: Any) -> None:
        old = _stored(owner, self._name)
        if old is not _UNSET and not _is_same(old, value):
            change = getattr(owner, f"_change_{self._name}", None)
            if change is None:
                raise self._refusal(owner)
            store(owner, self._name, change(value))
        elif old is _UNSET or isinstance(old, np.generic):  # A check may make it a plain number.
            store(owner, self._name, value)

    def _delete(self, owner: Any) -> None:
        raise self._refusal(owner)

    def _refusal(self, owner: Any) -> AttributeError:
        kind = type(owner).__name__
        advice = self._advice.format(kind=kind, name=self._name)
        return AttributeError(f"{self._name} cannot be changed once a {kind} is made; {advice}")


class _Derived(Setting):
    def _assign(self, owner: Any, value: Any) -> None:
        if value is not self.__get__(owner):
            raise self._refusal(owner)


def derived(advice: str) -> Callable[[Callable[[Any], Any]], Any]:
    """Returns a decorator like `property`, whose refusal of a new value says what to do instead."""
    return lambda read: _Derived(read.__name__, advice, read)


def guard_settings[C: type](
    advice: str | None = "make a new one with {name}=...", **further: str
) -> Callable[[C], C]:
    """Returns a class decorator that makes a `Setting` of each argument of the constructor.

    The constructor must store each one under its own name.

    Args:
        advice: What to do instead of assigning one, in which `{kind}` is the class. With None,
            the constructor's arguments are left alone.
        **further: Other attributes that the constructor sets, each with its own advice.
    """

    def decorate(kind: C) -> C:
        parameters = inspect.signature(kind).parameters.values()
        names = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
        for name, words in ((dict.fromkeys(names, advice) if advice else {}) | further).items():
            if not isinstance(inspect.getattr_static(kind, name, None), property):
                setattr(kind, name, Setting(name, words))
        if dataclasses.is_dataclass(kind) and "__setattr__" in vars(kind):
            del kind.__setattr__  # A frozen dataclass would refuse first, and give no advice.
        return kind

    return decorate


def keywords_of(maker: Any) -> list[str]:
    """Returns the names that a function or a class takes, with those that it passes to its base."""
    names: list[str] = []
    for each in inspect.signature(maker).parameters.values():
        if each.kind is not each.VAR_KEYWORD:
            names.append(each.name)
        elif isinstance(maker, type):
            names += keywords_of(maker.__bases__[0])
    return list(dict.fromkeys(names))


def store(owner: Any, name: str, value: Any) -> None:
    """Sets a guarded attribute, for the owner itself."""
    object.__setattr__(owner, _STORED + name, value)


def _stored(owner: Any, name: str) -> Any:
    """Asks the owner alone, and not what it wraps."""
    try:
        return object.__getattribute__(owner, _STORED + name)
    except AttributeError:
        return _UNSET


def _is_same(old: Any, new: Any) -> bool:
    is_plain = isinstance(old, Number | str) and isinstance(new, Number | str)
    return old is new or (is_plain and bool(old == new))
