"""The `sensorimotor` command."""
