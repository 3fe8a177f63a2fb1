"""Virtual radios behind a SoapySDR module, which misbehave as the real drivers do."""
