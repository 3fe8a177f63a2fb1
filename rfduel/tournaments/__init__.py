"""Every sensor policy against every adversary, on a family of random games."""
