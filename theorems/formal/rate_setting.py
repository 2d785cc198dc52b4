"""The settings of bounds on an attack's rate."""

from theorems.claims import ANY_LAW
from theorems.formal.setting import Setting
from theorems.symbols import B, C, G, d, k, lam, m, n, rate

OF_SCENARIO = {m: "classes s", n: "dimension s", C: "chance_rate s"}
_LAWS = {"M": "M lam", "U": "U lam", ANY_LAW: "fun _ => q"}
_ATTACKS = {"direct": "direct s", "fgsm": "fgsm s", "multistep": "multistep s k"}


def of_rate(law: str, attack: str) -> tuple[Setting, str] | None:
    """The setting of a bound on a rate, and what it means for the direction to be uniform."""
    if law not in _LAWS or attack not in _ATTACKS:
        return None
    subject, several = f"s ({_LAWS[law]}) ({_ATTACKS[attack]})", attack == "multistep"
    # Any law is given by the quantile function q that all its entries share.
    general = law == ANY_LAW
    setting = Setting(
        objects="(s : scenario)" + (" (q : R -> R)" if general else ""),
        parameters=(m, d if general else lam, rate, *([k] if several else [])),
        definitions=OF_SCENARIO | ({} if several else {k: "1%nat"}),
        assumptions=(
            "well_formed s",
            *(["density_at_most q d"] if general else []),
            f"is_rate {subject} rate",
        ),
        when_used={G: f"gradient_at_most s {'k' if several else 1} G", B: "bias_at_most s B"},
    )
    return setting, f"each_corner_has {subject} ((1 / 2) ^ dimension s)"
