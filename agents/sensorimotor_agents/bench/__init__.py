"""A fixed set of tasks, which scores any agent against random actions and a planner."""
