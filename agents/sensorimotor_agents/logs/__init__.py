"""Maps a robot's log."""
