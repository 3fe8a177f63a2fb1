"""The live view: a run in the browser while it plays, or afterwards."""
