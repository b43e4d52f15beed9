"""The HTML page, in real browsers."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import vsbench
from vsbench.report import page as report
from vsbench.summarization import Summarization

QUOTED = [{"method": "Theirs", "figures": {"f_score": 99.0}, "notes": ["from Table 9"]}]
PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox", "firefox-esr"]}
OVERFLOWING = """() => [...document.querySelectorAll("body *")].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (each.clientWidth && each.scrollWidth > each.clientWidth + 1))
    .map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def board(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "board.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Summarization, "published", lambda self, protocol: QUOTED)
        vsbench.compare(runs=results / "runs", published=True, out=path)
    return path


@pytest.fixture(scope="module", params=PROGRAMS)
def tab(request):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program:
        pytest.skip(f"{request.param} is not installed")
    with sync_playwright() as playwright:
        channel = "moz-firefox" if request.param == "firefox" else None  # Mozilla's build, not Playwright's
        browser = getattr(playwright, request.param).launch(executable_path=program, channel=channel)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def page(tab, board):
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto(board.as_uri())
    return tab


def test_it_is_one_file_that_shows_users_text_as_text(page, board, names):
    assert not re.search(r'<[^>]*(src|href)="(?!data:|#)', board.read_text())
    assert set(names) <= set(page.locator("#t1 .standings th a").all_text_contents())
    assert page.locator("table img").count() == 0
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == (3 + 1 + 8) + (3 + 4)  # intervals, curves and videos, for each table
    assert min(widths) > 0
    targets = page.evaluate("[...document.links].map(link => document.querySelectorAll(link.hash).length)")
    assert set(targets) == {1}


def test_it_explains_itself(page):
    section = page.locator("#t1")
    headings = section.locator(".standings").first.locator("thead th").all_text_contents()[1:]
    assert set(headings) == {"F", "SD", "tau", "rho", "shift", "content", "oracle"}
    assert set(headings) <= set(section.locator(".terms dt").all_text_contents())
    assert "never looks at the video" in section.locator(".findings").inner_text()
    assert "Uniform noise" in section.locator(".standings").first.inner_text()
    assert "Theirs" not in section.locator(".standings").first.inner_text()
    assert "Theirs" in section.locator(".quoted").inner_text()
    facts = section.locator(".facts", has_text="trsum-plus").inner_text()
    assert all(word in facts for word in ("smoothing", "device", "numpy", "tail volatility"))
    scores = [float(each) for each in section.locator(".videos td:nth-child(2)").all_text_contents()]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("width", [1280, 768, 360])
def test_nothing_overflows(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate(OVERFLOWING) == []


def test_it_works_from_the_keyboard(page):
    def tab_to(text):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {text}")

    def taus():
        cells = page.locator(".standings tbody").first.locator("td:nth-child(4) > span:first-child")
        return [float(each) for each in cells.all_text_contents()]

    before = taus()
    tab_to("tau")
    assert taus() == sorted(before, reverse=True) != before
    page.keyboard.press("Enter")
    assert taus() == sorted(before)
    assert page.locator(".standings tr:first-child.block").count() == page.locator(".block").count()
    tab_to("trsum-plus")
    page.wait_for_function("document.querySelector(':target h4')?.textContent == 'trsum-plus'")
    assert 0 < page.locator(":target").bounding_box()["y"] < 800


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_print_cuts_off_no_column(page):
    last_cells = page.locator(
        "table:not(.videos) td:last-child > span, .videos td:last-child"
    ).all_text_contents()
    page.pdf(path="page.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", "page.pdf", "-"], text=True)
    assert len(last_cells) > 20
    assert set(last_cells) - {""} <= set(printed.split())
    assert "All tables" not in printed


def test_a_large_dataset_shows_a_stated_selection(results, monkeypatch):
    monkeypatch.setattr(report, "LISTED_VIDEOS", 6)
    monkeypatch.setattr(report, "VIDEOS", 3)
    rows = vsbench.compare(
        ["trsum-plus", "random"], results / "own.toml", runs=results / "runs", per_video=True, out="a.html"
    )
    page, own = Path("a.html").read_text(), rows[rows.method == "trsum-plus"].set_index("video").f_score
    assert "6 of the 8 videos" in page
    first, _, last = re.findall(r"<h4>(video_\d)</h4>", page)
    assert (own[first], own[last]) == (own.max(), own.min())
    assert page.count("mean score%3C/text") == 3  # the annotators' curves
