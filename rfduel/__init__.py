"""Learning radios against learning adversaries."""
