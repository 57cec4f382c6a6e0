"""Pictures of the worlds. Nothing imports pygame until a frame is asked for."""
