"""The verdict expected of each built-in claim. Like a test's expected value, it is no evidence."""

from theorems.verdicts import Verdict

_PROVED = """
    theorem-4.1-binary theorem-4.1-repaired theorem-4.2 theorem-4.3 theorem-4.3-sharp
    theorem-4.4-binary theorem-4.4-repaired theorem-4.4-one-step theorem-4.4-sharp
    theorem-4.5 theorem-4.5-sharp theorem-4.6 theorem-4.6-sharp
    lemma-4.1-repaired lemma-4.2-repaired gap-lemma equation-11
    lemma-4.3 equation-13 bernoulli-inequality compound-growth
    homework-1b homework-1b-fewest homework-1c homework-2a homework-2b homework-2d
"""
_SUPPORTED = """
    equation-3 equation-4 equation-9 equation-15
    theorem-2.1 theorem-2.1-boxes lemma-2.1 lemma-2.2 lemma-2.3 lemma-2.3-sharp lemma-2.4 lemma-2.5
    gradient-safety-repaired theorem-4.5-gaussian two-queries one-query-leak no-uniform-law
    algorithm-1-repaired homework-1a homework-1d-repaired homework-2d-any-size
    correlation-attack-repaired homework-2c sign-is-randomized-response
"""
_REFUTED = """
    theorem-4.1 theorem-4.4 lemma-4.1 lemma-4.2
    gradient-safety algorithm-1 correlation-attack homework-1d
"""

EXPECTED = {
    **dict.fromkeys(_PROVED.split(), Verdict.PROVED),
    **dict.fromkeys(_SUPPORTED.split(), Verdict.SUPPORTED),
    **dict.fromkeys(_REFUTED.split(), Verdict.REFUTED),
}
