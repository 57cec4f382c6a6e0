"""Notices whether anyone else uses an env while an agent has paused in the middle of an episode.

Gymnasium gives no sign of that, and an agent that went on would learn a move that never happened.
"""

from typing import Any

import gymnasium as gym


class Tripwire:
    """Stands in for one method of one env, until that is called or the wire is taken away.

    A deep copy of the env gets a wire of its own. A shallow copy shares this one, as it shares the
    rest of the env's state.
    """

    def __init__(self, env: gym.Env[Any, Any], name: str) -> None:
        self._env, self._name = env.unwrapped, name
        usual = getattr(self._env, name)
        is_inherited = getattr(usual, "__func__", None) is getattr(type(self._env), name)
        self._hidden = None if is_inherited else usual  # Someone else's stand-in.
        setattr(self._env, name, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Steps aside, and calls the env's own method."""
        self.remove()
        if self._hidden is not None:
            return self._hidden(*args, **kwargs)
        return getattr(type(self._env), self._name)(self._env, *args, **kwargs)

    @property
    def is_intact(self) -> bool:
        """Whether the method has not been called."""
        return getattr(self._env, self._name) is self

    def remove(self) -> None:
        """Leaves the env as it was."""
        if self.is_intact:
            delattr(self._env, self._name)
            if self._hidden is not None:
                setattr(self._env, self._name, self._hidden)
