"""The bias part of a module, and the modules that are built around it."""
