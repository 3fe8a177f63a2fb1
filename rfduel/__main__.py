"""`python -m rfduel` is the `rfduel` command."""

from rfduel.cli import main

main()
