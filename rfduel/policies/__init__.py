"""Users' own policies: plain-Python classes that play one run."""
