"""The bench: bench files, the interlock, the watchdog and lab tools."""
