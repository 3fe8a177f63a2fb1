"""Both papers again: their figures, and a computed verdict on each claim."""
