"""The verdict expected of each built-in claim. Like a test's expected value, it is no evidence."""

from theorems.verdicts import Verdict

_PROVED = """
    theorem-4.1-binary theorem-4.1-repaired theorem-4.2 theorem-4.3 theorem-4.3-sharp
    theorem-4.4-binary theorem-4.4-repaired theorem-4.4-one-step theorem-4.4-sharp
    theorem-4.5 theorem-4.5-sharp theorem-4.6 theorem-4.6-sharp
    theorem-4.5-any-law theorem-4.4-any-law theorem-4.4-any-law-one-step
    theorem-4.5-gaussian-by-density theorem-4.4-clipped
    any-attacker any-attacker-U any-attacker-gaussian any-attacker-laplace any-attacker-logistic
    any-attacker-smooth any-attacker-smooth-gaussian any-attacker-smooth-logistic
    blind-direct blind-fgsm any-attacker-attained theorem-4.1-repaired-attained
    binomial-theorem moments-of-a-sum markov chebyshev hoeffding homework-2c-sample-size
    privacy-post-processing privacy-composition privacy-repetition
    lemma-4.1-repaired lemma-4.2-repaired lemma-4.3 gap-lemma
    equation-3 equation-4 equation-9 equation-11 equation-13 equation-15
    theorem-2.1 theorem-2.1-boxes saturated-head band-is-needed
    lemma-2.1 lemma-2.2 lemma-2.3 lemma-2.3-largest-weight lemma-2.4 lemma-2.5
    two-queries one-query-leak no-uniform-law correlation-attack-repaired
    homework-1a homework-1b homework-1b-fewest homework-1c homework-1d-repaired
    homework-2a homework-2b homework-2c homework-2d homework-2d-any-size
    sign-is-randomized-response bernoulli-inequality compound-growth
"""
_SUPPORTED = """
    lemma-2.3-sharp gradient-safety-repaired theorem-4.5-gaussian algorithm-1-repaired
"""
_REFUTED = """
    theorem-4.1 theorem-4.4 lemma-4.1 lemma-4.2
    gradient-safety algorithm-1 correlation-attack homework-1d
    any-attacker-one-mask any-attacker-under-M
"""

EXPECTED = {
    **dict.fromkeys(_PROVED.split(), Verdict.PROVED),
    **dict.fromkeys(_SUPPORTED.split(), Verdict.SUPPORTED),
    **dict.fromkeys(_REFUTED.split(), Verdict.REFUTED),
}


def is_known_false(claim_id: str) -> bool:
    return EXPECTED.get(claim_id) is Verdict.REFUTED


def is_known_proved(claim_id: str) -> bool:
    return EXPECTED.get(claim_id) is Verdict.PROVED
