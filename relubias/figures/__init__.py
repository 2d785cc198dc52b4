"""Figures. Line styles and markers carry the meaning, so that they read in grey too."""
