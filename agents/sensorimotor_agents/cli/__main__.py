"""Lets `python -m sensorimotor_agents.cli` stand in for `sensorimotor`."""

from sensorimotor_agents.cli.commands import main

if __name__ == "__main__":
    main()
