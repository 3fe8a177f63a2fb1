"""The hopping game (POL): a sensor hops around a jammer to feed a remote estimator."""
