"""Sweeps: many paired seeds of many settings, through the same slot loop as a single run."""
