"""The search for counterexamples to a bound. It knows nothing of the ledger's witnesses."""
