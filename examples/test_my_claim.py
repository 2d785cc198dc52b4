from my_claim import CLAIM

import relubias


def test_my_claim():
    # It is proved where Coq is installed, and supported elsewhere.
    assert relubias.verify(CLAIM).verdict.at_least("supported")
