"""Claims and numbers as text, LaTeX and JSON."""
