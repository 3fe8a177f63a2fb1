"""The sensor policy `adaptive`, which is told nothing but the number of channels."""
