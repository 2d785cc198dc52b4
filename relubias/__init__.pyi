from .rates.comparing import compare as compare
from .rates.sweep_request import sweep as sweep
from .verification.counterexamples import falsify as falsify
from .verification.verifying import verify as verify
