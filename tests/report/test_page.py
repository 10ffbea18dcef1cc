"""The report as a reader meets it, in a real browser."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from support import gaussian_cases

import fewcase

QUESTIONS = [
    "How good is the classifier?",
    "Could that be chance?",
    "What should I distrust?",
    "Should I collect more?",
]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-place")
    X, y = gaussian_cases((12,) * 5, shift=3)
    table = pd.DataFrame(
        X, columns=[MARKUP, "percentage_of_time_with_abnormal_long_term_variability", *"cde"]
    )
    table["who"] = [f"patient-{i:03}" for i in range(60)]
    table["kind"] = np.array([MARKUP, "a very long name for one class of cases", *"CDE"])[y]
    table.to_csv(folder / "cases.csv", index=False)
    study = fewcase.study(
        folder / "cases.csv", "kind", subject="who", model="auto,lda", permutations=39
    )
    study.save(folder, "fewcase study cases.csv")
    return folder


@pytest.fixture(scope="module")
def browser(folder):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the path")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    for flag in flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.get((folder / "report.html").as_uri())
        yield driver


def resize(browser, width, height):
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def test_the_first_screen_answers_the_four_questions(browser):
    resize(browser, 1280, 720)
    headings = browser.find_elements("css selector", ".answers h2")
    assert [heading.text for heading in headings] == QUESTIONS
    answers = browser.find_element("css selector", ".answers").rect
    assert answers["y"] + answers["height"] < 720


def test_every_figure_shows_and_nothing_is_fetched(browser, folder):
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) == len(list(folder.glob("*.svg"))) == 8
    assert min(widths) > 100
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_phone_needs_no_sideways_scrolling(browser):
    resize(browser, 360, 740)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_users_words_stay_text(browser):
    assert MARKUP in browser.find_element("tag name", "header").text
    assert not browser.find_elements("css selector", "[onerror], script")


def test_it_ends_with_what_a_paper_needs(browser):
    closing = browser.find_element("css selector", "section:last-of-type").text
    for words in (
        "39 permutations",
        "TRIPOD+AI statement",
        "23a",
        "fewcase study cases.csv",
        "Seed 0",
    ):
        assert words in closing


def test_subjects_and_paths_are_only_in_the_predictions(folder):
    for name in ("report.html", "study.json"):
        text = (folder / name).read_text()
        assert "patient-0" not in text
        assert folder.name not in text
    assert "patient-059" in (folder / "predictions.csv").read_text()


def test_a_long_name_hides_no_number(browser):
    resize(browser, 1100, 900)
    hidden = (
        "return [...document.querySelectorAll('.table')].filter(t => t.scrollWidth > t.clientWidth)"
    )
    assert browser.execute_script(hidden) == []


def test_the_report_says_what_was_checked_and_gives_no_all_clear(tmp_path):
    X, y = gaussian_cases()
    study = fewcase.study(X, y, permutations=0)
    study.save(tmp_path)
    for text in (" ".join(str(study).split()), (tmp_path / "report.html").read_text()):
        assert "rows that belong together" in text
        assert "No check can see" in text
    unchecked = str(fewcase.study(X, y, permutations=0, independent=True, keep="2"))
    assert "belong together" not in unchecked
    assert "except in '2'" in " ".join(unchecked.split())
