"""The labels and levels that trials, claims and figures share."""

BAYES = "Bayes filter"
PRESETS = ("Table I", "tuned")
CONTROL = ", random actions"
FLOOR_WINDOWS = (1, 2, 4)
