"""Ties claims to the Coq proofs in theorems/coq: prints statements, builds, and audits."""
