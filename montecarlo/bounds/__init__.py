"""Sets measured rates against the bounds that claims state."""
