from playwright.sync_api import expect

from tests.support.browser import TIMEOUT_MILLISECONDS


def test_laboratory_analyst_trains_model_and_runs_thesis_study(demo, page):
    page.goto(demo.link)
    page.get_by_role("link", name="Research").first.click()
    page.get_by_role("button", name="Build", exact=True).click()
    page.get_by_role("link", name="Start from the thesis's model").click()
    expect(page.locator("#plan")).to_contain_text("1633")
    page.get_by_label("Hidden units").fill("10")
    expect(page.locator("#plan")).to_contain_text("1021")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("heading", name="Is this model any good?")).to_be_visible()
    expect(page.locator("figure.chart[data-drawn]")).to_have_count(10)
    with page.expect_response(lambda response: "input=pH" in response.url):
        page.get_by_label("Input", exact=True).select_option("pH")
    expect(page.locator("#cross-correlation figure[data-drawn]")).to_be_visible()

    page.goto(f"{demo.address}/laboratory/")
    page.get_by_role("button", name="Reproduce the thesis").click()
    rows = page.locator("table[data-sortable] tbody tr")
    expect(rows).to_have_count(150, timeout=3 * TIMEOUT_MILLISECONDS)
    expect(page.locator("figure.chart[data-drawn]")).to_have_count(2)
    page.get_by_role("button", name="Thesis's rank").click()
    expect(rows.first.locator("td").nth(1)).to_have_text("1")
    page.set_viewport_size({"width": 1280, "height": 800})
    link = rows.first.get_by_role("link", name="Build").bounding_box()
    table = page.locator(".table-scroll.long").bounding_box()
    assert link["x"] + link["width"] <= table["x"] + table["width"]
    page.get_by_role("link", name="176 fits at 8 stations").click()
    expect(rows).to_have_count(176)
