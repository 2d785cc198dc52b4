import shutil

import pytest

from relubias.figures.style import save_numbers
from relubias.report import write_report
from relubias.report.typesetting import prose
from relubias.verification import Verification
from theorems import Claim, built_in

HOSTILE = Claim(id="mine", title="<b>x</b>", statement=r"<i>y</i> $\text{<img src=z>}$, $5 and $6")


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    pytest.importorskip("playwright", reason="`make dev` installs it")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()


def test_the_report_in_a_browser(page, verification, tmp_path):
    results = [verification.result(claim) for claim in built_in().values()]
    results.append(Verification(built_in().with_claims([HOSTILE])).result(HOSTILE))
    write_report(verification, results, tmp_path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "index.html").as_uri())

    assert all(url.startswith(("file:", "data:")) for url in requests)
    assert page.locator("article").count() == len(results)
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 8
    assert min(widths) > 0
    for link in set(page.evaluate("[...document.links].map(a => a.getAttribute('href'))")):
        name, _, anchor = link.partition("#")
        assert (tmp_path / name).exists()
        assert not anchor or page.locator(f'[id="{anchor}"]').count() == 1
    assert "\\" not in "".join(page.locator("article:not(#mine) math").all_text_contents())

    page.locator("#glance .refuted a", has_text="theorem-4.4").first.click()
    claim = page.locator("article:target")
    assert "the rate is 2/3, against a bound of 11/20" in claim.inner_text()
    top, bottom = (part.bounding_box() for part in claim.locator(".formula mfrac > *").all())
    assert top["y"] < bottom["y"]

    assert "<b>x</b>" in page.locator("#mine h3").inner_text()
    assert page.locator("#mine :is(b, i, img)").count() == 0
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400

    page.get_by_role("link", name="Errata").click()
    faulty = [r.claim.id for r in results if r.verdict == "refuted" or r.broken_steps]
    assert page.locator("article").evaluate_all("all => all.map(a => a.id)") == faulty


def test_users_text_stays_text(tmp_path):
    assert prose("$5 and $6 <b>") == "$5 and $6 &lt;b&gt;"
    assert "javascript" not in prose(r"$\href{javascript:x}{a}$")
    save_numbers([{"label": "=1+1", "value": -1.5}], tmp_path / "numbers.csv")
    assert (tmp_path / "numbers.csv").read_text() == "label,value\n'=1+1,-1.5\n"
