"""Signal processing and the device seam."""
