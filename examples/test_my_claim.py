from my_claim import CLAIM

import relubias


def test_my_claim():
    assert relubias.verify(CLAIM).verdict == "supported"
