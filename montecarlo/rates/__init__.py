"""The attack rate (10) and the chance rate (11): sampled, exact, or by importance sampling."""
