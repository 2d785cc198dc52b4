import shutil
import subprocess
from pathlib import Path

import pytest
from sympy.stats import Die, Expectation

from montecarlo.sweeps.rate_evidence import replay
from relubias import verify
from theorems import Claim, InputError, RateBound, Witness, built_in, sum_of
from theorems.ledger.small_scenarios import ONE_UNIT
from theorems.symbols import C, d, mu, n

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = "from theorems import *\nfrom theorems.symbols import *\n"
CLAIM = "A = RateBound(id='mine', law='U', attack='fgsm', bound={})\n"
BROKEN_LAW = """from montecarlo import Law
class Odd(Law):
    name = 'odd'
    def draw(self, shape, generator):
        return 1 / 0
"""
ONLY_A_SAMPLER = """def draw(self, shape, generator):
        import torch
        first, second = torch.empty((2, *shape)).exponential_(generator=generator)
        return first - second"""
QUICKLY = ("--no-search", "--trials", 2000)


def test_a_custom_law_is_swept_and_drawn_and_its_claim_is_proved(relubias, coq):
    outcome = relubias("verify", "--claims", EXAMPLES / "custom_law.py", *QUICKLY, "--json")
    assert [(c["id"], c["verdict"]) for c in outcome.json["claims"]] == [("laplace-fgsm", "proved")]
    assert Path("report/figures/laplace-fgsm.pdf").exists()


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        # A difference of two entries has density 1/(4λ) at 0, so half the exponent is needed.
        ({"n * mu / lam)": "n * mu / lam / 4)", "(2 * lam)}": "(8 * lam)}"}, "refuted"),
        ({"density = exp(-abs(x)) / 2": ONLY_A_SAMPLER}, "open"),
    ],
    ids=["too small", "only a sampler"],
)
def test_the_custom_laws_claim_loses_its_proof(relubias, changes, verdict):
    text = (EXAMPLES / "custom_law.py").read_text(encoding="utf-8")
    for old, new in changes.items():
        text = text.replace(old, new)
    Path("mine.py").write_text(text, encoding="utf-8")
    options = QUICKLY if verdict == "open" else ()  # so small an excess needs the search
    (claim,) = relubias("verify", "--claims", "mine.py", *options, "--json").json["claims"]
    assert claim["verdict"] == verdict
    assert [e["finding"] for e in claim["evidence"] if e["kind"] == "proof"] == ["fails"]


def test_a_witness_against_a_claim_about_any_law_names_its_law():
    values = {"scenario": ONE_UNIT, "lam": 20}
    claim = RateBound(id="mine", law="any", attack="direct", bound=C + 2 * d * n * mu)
    found = replay(claim, Witness("Theorem 4.4's.", {**values, "law": "U"}), seed=0)
    assert (found.finding, found.point.exact_rate.exact * 3) == ("refutes", 2)
    with pytest.raises(InputError, match="its 'law' must be 'U' or 'gaussian'"):
        replay(claim, Witness("", values), seed=0)


def test_a_custom_attack_is_searched_and_its_witness_replays(relubias):
    claims = ("--claims", EXAMPLES / "custom_attack.py")
    assert relubias("verify", *claims, "--trials", 2000).status == 1
    row = relubias(
        "rate", "report/witnesses/band-centres-is-harmless.json", *claims, "--json"
    ).json["rows"][0]
    assert [entry["status"] for entry in row["bounds"]] == ["violated"]


def test_falsify_keeps_earlier_witnesses(relubias):
    Path("witness.json").write_text("mine")
    outcome = relubias(
        "falsify", "--attack", "direct", "--classes", 3, "--bound", "C + n*mu/lam", "--json"
    )
    witness = outcome.json["witness"]
    assert (outcome.status, outcome.json["verdict"], witness["file"]) == (
        1,
        "refuted",
        "witness-2.json",
    )
    assert Path("witness.json").read_text() == "mine"
    bounds = relubias("rate", witness["file"], "--json").json["rows"][0]["bounds"]
    assert {e["claim"] for e in bounds if e["status"] == "violated"} == {
        "conjecture",
        "theorem-4.4",
    }


def test_a_bound_that_says_nothing_is_open(relubias):
    outcome = relubias("falsify", "--bound", "1 + C", "--assume", "n <= 3", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["witness"]) == (0, "open", None)


def test_a_false_written_step_is_said_loudly(relubias):
    Path("c.py").write_text(HEADER + CLAIM.format("C, proof=[Written('s', 'Clearly.', rate <= C)]"))
    outcome = relubias("verify", "--claims", "c.py", *QUICKLY)
    assert outcome.status == 1
    assert "NO STEP OF THE PROOF FAILS" in outcome.out


@pytest.mark.parametrize(
    ("body", "causes"),
    [
        (CLAIM.format("C + lamda"), ["c.py, line 3", "lamda"]),
        (CLAIM.format("(C"), ["c.py, line 3"]),
        (CLAIM.format("'C'"), ["c.py, line 3", "without quotes"]),
        (CLAIM.format("C").replace("'U'", "'V'"), ["mine: unknown law 'V'"]),
        (BROKEN_LAW + CLAIM.format("C").replace("'U'", "'odd'"), ["c.py, line 7", "ZeroDivision"]),
        (CLAIM.format("C").replace("mine", "theorem-4.5"), ["c.py", "two claims have the id"]),
        (
            CLAIM.format("C, hypotheses={'a': lam > mu, 'b': mu > lam}"),
            ["contradictory", "'a'", "'b'"],
        ),
        ("print('hello', end='')\n", ["defines no claim"]),
    ],
    ids=range(8),
)
def test_a_fault_in_a_users_file_is_pointed_at(relubias, body, causes):
    Path("c.py").write_text(HEADER + body)
    relubias("verify", "--claims", "c.py", *QUICKLY).refuses(*causes)


def test_contradictory_assumptions_are_refused(relubias):
    relubias("falsify", "--bound", "C", "--classes", 2, "--assume", "m > 2").refuses("'m > 2'")


def test_latex_has_the_statement_steps_and_witness(relubias):
    proved, refuted = (relubias("show", i, "--latex").out for i in ("theorem-4.5", "theorem-4.4"))
    assert r"C_{\mathrm{att}} \leq C e^{\frac{\mu n}{\lambda}}" in proved
    assert r"G < \frac{\mu}{2}" in proved
    assert proved.count("not machine-checked") == 2
    assert "-2/5" in refuted
    assert (proved + refuted).isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_claims_latex_compiles(relubias):
    documents = [relubias("show", claim_id, "--latex").out for claim_id in built_in()]
    bodies = [
        d.partition(r"\begin{document}")[2].partition(r"\end{document}")[0] for d in documents[1:]
    ]
    Path("all.tex").write_text(
        documents[0].replace(r"\end{document}", "".join(bodies) + r"\end{document}")
    )
    compiled = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"],
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert compiled.returncode == 0, compiled.stdout[-800:]
    assert "texttt{U+" not in "".join(documents)


COROLLARY = """from sympy import Eq, log
A = RateBound(
    id="twice-chance", law="U", attack="fgsm", bound=2 * C,
    hypotheses={{"small": G < mu / 2, "two": Eq(m, 2), "large": lam >= n * mu / log(2)}},
    proof={},
)
"""


def verified(relubias, body, *options):
    Path("c.py").write_text(HEADER + body)
    return relubias("verify", "--claims", "c.py", *QUICKLY, *options)


@pytest.mark.usefixtures("coq")
def test_a_corollary_of_a_theorem_in_coq_is_proved_in_python_alone(relubias):
    proof = '[Uses("4.5", "theorem-4.5"), Inequality("the factor is 2", rate <= 2 * C)]'
    outcome = verified(relubias, COROLLARY.format(proof), "--require", "proved", "--json")
    (claim,) = outcome.json["claims"]
    assert (outcome.status, claim["verdict"], claim["reason"]) == (0, "proved", None)
    assert {"coq", "z3"} <= set(claim["checked_by"])


def test_a_corollary_with_no_steps_is_told_its_proof_and_may_be_required_to_have_one(relubias):
    outcome = verified(relubias, COROLLARY.format([]), "--require", "proved")
    assert 'proof=[Uses("by theorem-4.5", "theorem-4.5")]' in " ".join(outcome.out.split())
    assert outcome.status == 1
    assert outcome.err.endswith("--require proved is not met: twice-chance is supported.\n")


def test_an_open_claim_passes_unless_more_is_required(relubias):
    body = "A = Claim(id='mine', statement='All is well.')"
    outcome = verified(relubias, body)
    assert outcome.status == 0
    assert "Why it is open: It is stated only in words" in outcome.out
    assert "It is stated only in words" in Path("report/index.html").read_text(encoding="utf-8")
    assert verified(relubias, body, "--require", "supported").status == 1
    verified(relubias, body, "--require", "open").refuses("--require", "proved")


def test_every_open_claim_has_its_own_reason(relubias):
    body = """from sympy import Symbol, sin
x, TWO = Symbol("x", positive=True), {"two": m <= 2}
def bound(id, bound, **hypotheses):
    return RateBound(id=id, law="U", attack="fgsm", bound=bound, hypotheses=TWO | hypotheses)
HARD = Claim(id="hard", conclusion=sin(x) <= x)
ALL = [
    bound("vacuous", 1 + C),
    bound("never", C, huge=lam > 10**30),
    bound("nowhere", C, wide=n > 10**4),
    Claim(id="broken", conclusion=x < x**2 + 1, proof=[Inequality("s", x < 1)]),
    Claim(id="leaning", conclusion=sin(x) <= 2 * x, proof=[Uses("s", HARD)]),
    Claim(id="written", conclusion=x < x**2 + 1, proof=[Written("s", "Clearly.")]),
]
"""
    reasons = {c["id"]: c["reason"] for c in verified(relubias, body, "--json").json["claims"]}
    expected = {
        "hard": "lacked a bound on sin(x) from above",
        "vacuous": "never fell below 1",
        "never": "“huge” failed most often",
        "nowhere": "add a Case",
        "broken": "Step 's' fails",
        "leaning": "uses hard, which is open",
        "written": "only written down",
    }
    assert [name for name, words in expected.items() if words not in reasons[name]] == []


def test_each_value_of_a_parameter_is_measured(relubias):
    body = "from sympy import Symbol\nt = Symbol('t', positive=True)\n"
    body += CLAIM.format("C + t * n * theta, hypotheses={'two': m <= 2}, parameters={t: [0.01, 1]}")
    (claim,) = verified(relubias, body, "--json").json["claims"]
    rows = [row["bound"] for found in claim["evidence"] for row in found.get("rows", [])]
    violated = {
        s["parameters"]["t"] for r in rows for s in r["settings"] if s["status"] == "violated"
    }
    assert (claim["verdict"], claim["parameters"], violated) == (
        "refuted",
        {"t": [0.01, 1]},
        {0.01},
    )
    assert "a parameter, measured at 1/100, 1" in relubias("show", "mine", "--claims", "c.py").out


def test_a_law_with_a_sampler_of_its_own_is_supported_at_best(relubias, tmp_path):
    # No test of the sampler reaches the 1,000th input, past which it masks nothing.
    sampler = """
    def draw(self, shape, generator):
        masks = torch.empty(shape).exponential_(generator=generator)
        masks *= torch.randint(2, shape, generator=generator) * 2 - 1
        masks[..., 1000:] = 0
        return masks


CLAIM ="""
    source = (EXAMPLES / "custom_law.py").read_text(encoding="utf-8")
    source = source.replace("\n\nCLAIM =", sampler).replace(
        "from sympy", "import torch\nfrom sympy"
    )
    (tmp_path / "own.py").write_text(source, encoding="utf-8")
    found = relubias("verify", "--claims", "own.py", "--no-search", "--trials", 2000, "--json").json
    (claim,) = (claim for claim in found["claims"] if claim["id"] == "laplace-fgsm")
    assert claim["verdict"] == "supported"
    assert any("only a statistical test ties" in item["summary"] for item in claim["evidence"])


def test_an_open_claim_names_the_closest_claims_that_it_could_cite():
    mean = Expectation(sum_of(Die("D", 6), n))
    assert "cite: moments-of-a-sum" in verify(Claim(id="dice", conclusion=mean >= n)).reason
