"""The proof checker. z3 is imported only from here, and only when a proof runs."""
