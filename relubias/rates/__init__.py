"""`sweep`, and the ways to show its result."""
