"""What every layer shares: errors, array types, random streams and the settings reader."""
