"""Reading and writing a model's weights."""
