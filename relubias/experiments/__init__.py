"""The experiments of the paper's Section 5, and of its Table 1."""
