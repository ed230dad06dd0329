"""The page, in a real browser."""

import base64
import shutil
import subprocess
import sys

import httpx
import openpyxl
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from documents import FRUIT, one_chart, pdf, workbook
from mock_lmm import MockLMM, says
from simplot import Simplot, Table
from simplot.table import Mark
from simplot.ui.doubts import doubtful_cells

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
MARKUP = "<b>R&D</b>"
REPORT = pdf(one_chart({MARKUP: 34, "=1+1": 21, "Legal": 48}, title="<i>Budget</i>"))


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexed")
    (folder / "report.pdf").write_bytes(REPORT)
    with Simplot(reader="geometry") as client:
        client.index(folder, folder)
    with MockLMM() as lmm:
        lmm.replies = [says({"answer": "<u>Legal</u>", "reasoning": "It is the tallest."})]
        endpoint = ["--lmm-url", lmm.options["lmm"], "--lmm-model", lmm.options["lmm_model"]]
        command = ["ui", folder, "--port", "0", "--no-browser", "--reader", "geometry", *endpoint]
        with subprocess.Popen(
            [sys.executable, "-m", "simplot", *command], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                address = server.stdout.readline().split()[3]
                listening = [
                    c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"
                ]
                assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
                yield address
            finally:
                server.terminate()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, address):
    """It fails if the page errs, or asks for anything from elsewhere."""
    expect.set_options(timeout=60_000)
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    own = address, "data:", "blob:"
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.goto(address)
    page.wait_for_function("window.did_handshake")
    yield page
    page.close()
    assert faults == []


def upload(page, name, data):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "", "buffer": data})


def cell(page, text):
    return page.get_by_role("gridcell", name=text, exact=True)


def edit(page, old, new):
    cell(page, old).click()
    page.locator(".ag-cell input").fill(new)


def download(page, kind):
    with page.expect_download() as started:
        page.get_by_role("button", name=kind).click()
    return started.value


def test_a_chart_goes_from_upload_to_download_and_its_text_stays_text(page, tmp_path):
    upload(page, "<s>report.pdf", REPORT)
    expect(cell(page, MARKUP)).to_be_visible()
    expect(page.locator(".heading")).to_have_text("<i>Budget</i>")
    expect(page.locator(".description")).to_contain_text("48")
    assert page.get_by_alt_text("Overlay").evaluate("image => image.naturalWidth") > 500
    page.get_by_placeholder("Ask").fill("Which is <em>largest</em>?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_text("<u>Legal</u>")
    assert page.locator(".card").locator("b, u, s, em, i:not(.q-icon)").count() == 0

    edit(page, "34", "lots")
    page.keyboard.press("Enter")
    expect(page.get_by_text('"lots" is not a number.')).to_be_visible()
    edit(page, "<i>Budget</i>", "Euros")
    edit(page, "48", " 1,250.5")
    saved = download(page, "CSV")  # straight from the cell
    assert saved.suggested_filename == "_s_report-page1.csv"
    assert saved.path().read_text() == f"Label,Euros\n{MARKUP},34\n'=1+1,21\nLegal,1250.5\n"
    expect(page.locator(".description")).to_contain_text("1,250.5")
    expect(page.locator(".status")).to_have_text("Edited")
    download(page, "XLSX").save_as(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["A"][1:3]] == [(MARKUP, "s"), ("=1+1", "s")]


def test_files_can_be_pasted_and_dropped_again_and_again(page):
    script = """([kind, data]) => {
        const files = new DataTransfer();
        const bytes = Uint8Array.from(atob(data), c => c.charCodeAt(0));
        files.items.add(new File([bytes], "a.xlsx", {lastModified: 1}));
        document.body.dispatchEvent(kind == "paste"
            ? new ClipboardEvent(kind, {clipboardData: files, bubbles: true})
            : new DragEvent(kind, {dataTransfer: files, bubbles: true}));
    }"""
    for count, kind in enumerate(["paste", "drop", "paste"], 1):
        page.evaluate(script, [kind, base64.b64encode(workbook()).decode()])
        expect(cell(page, "Plums")).to_have_count(count)
    upload(page, "notes.pdf", b"%PDF-1.4 and no more")
    expect(page.locator(".failure")).to_have_text("notes.pdf: the PDF is truncated or damaged")


def test_doubtful_cells_are_marked_until_they_are_mended(page):
    def draw(figure):
        figure.add_axes((0.2, 0.4, 0.6, 0.3)).bar(list(FRUIT), [34, float("nan"), 48, 12])

    upload(page, "gap.pdf", pdf(draw))
    expect(page.locator(".doubtful")).to_have_text(["Pears", ""])
    page.locator(".doubtful.value").click()
    page.keyboard.type("21\n")
    expect(page.locator(".doubtful")).to_have_text(["Pears"])
    page.get_by_role("button", name="Add row").click()
    expect(page.locator(".ag-row[row-id='4']")).to_be_visible()
    assert len(download(page, "CSV").path().read_text().splitlines()) == 5


def test_an_index_is_searched(page):
    page.get_by_role("tab", name="Search").click()
    page.get_by_placeholder("Search").fill("legal budget")
    page.get_by_text("<i>Budget</i>").click()
    expect(cell(page, MARKUP)).to_be_visible()
    expect(page.get_by_alt_text("Overlay")).to_be_visible()


def test_another_sites_name_is_refused(address):
    assert httpx.get(address, headers={"Host": "example.org"}, trust_env=False).status_code == 400


def test_a_value_without_a_mark_is_in_doubt():
    table = Table(["", "A"], [["a", 1], ["b", 2]], marks=[Mark(0, 1, 0, 0, 1, 1)])
    assert list(doubtful_cells(table)) == [(1, 1)]
