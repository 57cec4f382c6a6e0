"""How a wrapper's learner appears in `env.spec`."""

from typing import Any, Self

from sensorimotor_agents.core.description import build, describe


class LearnerSpec(dict[str, Any]):
    """A learner's class and settings, which is all that `spec.to_json()` keeps.

    In this process it also holds the learner, so `gym.make(env.spec)` shares that.
    """

    learner: Any = None

    @classmethod
    def of(cls, learner: Any) -> Self:
        """Returns the entry of a learner."""
        description = describe(learner)
        spec = cls(description if isinstance(description, dict) else {})
        spec.learner = learner
        return spec

    def __deepcopy__(self, memo: Any) -> Self:
        """Gymnasium copies specs freely, and a copied learner would leave the user's untrained."""
        spec = type(self)(self)
        spec.learner = memo.get(id(self.learner), self.learner)
        return spec


def learner_from(given: Any, *arguments: Any) -> Any:
    """Returns the learner that a wrapper was given, or a new one for a spec read from JSON."""
    if isinstance(given, LearnerSpec) and given.learner is not None:
        return given.learner
    return build(given, *arguments)
