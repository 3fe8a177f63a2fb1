"""Real and virtual radios through SoapySDR."""
