"""Who plays: the roles and policies of both games, their slot loops, and the wire."""
