import shutil

import pytest

from relubias.figures.style import save_numbers
from relubias.report import write_report
from relubias.report.typesetting import prose
from relubias.verification.verifying import Verification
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


@pytest.mark.slow
def test_the_report_in_a_browser(page, verification, tmp_path):
    results = [verification.result(claim) for claim in built_in().values()]
    results.append(Verification(built_in().with_claims([HOSTILE])).result(HOSTILE))
    write_report(verification, results, tmp_path)
    requests, front = [], (tmp_path / "index.html").as_uri()
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 400, "height": 800})
    files = sorted(tmp_path.rglob("*.html"))
    assert len(files) == len(results) + 3
    for file in files:
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 400, file
        assert 0 not in page.evaluate("[...document.images].map(image => image.naturalWidth)")
        for link in set(page.evaluate("[...document.links].map(a => a.getAttribute('href'))")):
            name, _, anchor = link.partition("#")
            target = file.parent / name if name else file
            assert target.exists(), (file, link)
            assert not anchor or f'id="{anchor}"' in target.read_text("utf-8"), (file, link)
        if file.stem != "mine":
            assert "\\" not in "".join(page.locator("math").all_text_contents()), file
    assert all(url.startswith(("file:", "data:")) for url in requests)

    page.goto(front)
    first = page.locator("section").first
    numbers = ["2.1", "4.1", "4.2", "4.3", "4.4", "4.5", "4.6"]
    assert first.locator("h3 a").all_inner_texts() == [f"Theorem {n}" for n in numbers]
    assert first.locator("img").count() == 7
    assert "<b>x</b>" in page.locator("#mine").inner_text()

    page.goto(f"{front}#theorem-4.4")
    page.wait_for_url("**/claims/theorem-4.4.html")
    assert "the rate is 2/3, against a bound of 11/20" in page.inner_text("main")
    top, bottom = (part.bounding_box() for part in page.locator(".formula mfrac > *").all())
    assert top["y"] < bottom["y"]
    assert not page.locator("#evidence table").first.is_visible()

    page.get_by_role("link", name="Errata").click()
    faulty = [r.claim.id for r in results if r.verdict == "refuted" or r.broken_steps]
    entries = page.locator("article").evaluate_all("all => all.map(a => a.id)")
    assert entries[:-2] == faulty
    assert [entry.partition(":")[0] for entry in entries[-2:]] == ["use", "use"]

    page.goto((tmp_path / "claims" / "mine.html").as_uri())
    assert page.inner_text("h1") == "<b>x</b>"
    assert page.locator("main :is(i, img)").count() == 0


def test_users_text_stays_text(tmp_path):
    assert prose("$5 and $6 <b>") == "$5 and $6 &lt;b&gt;"
    assert "javascript" not in prose(r"$\href{javascript:x}{a}$")
    save_numbers([{"label": "=1+1", "value": -1.5}], tmp_path / "numbers.csv")
    assert (tmp_path / "numbers.csv").read_text() == "label,value\n'=1+1,-1.5\n"
