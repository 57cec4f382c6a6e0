"""A differential-drive robot at continuous positions."""
