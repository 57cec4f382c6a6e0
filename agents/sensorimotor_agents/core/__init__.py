"""What all learners share: the agent base, episodes, space adapters, stream checks and limits."""
