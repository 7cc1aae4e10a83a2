"""The page at /, in headless Chromium."""

import pytest

from ner_plugins.server.app import MAX_DRAWN_CHARACTERS
from tests.viewer.chromium import details, texts

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert not faults


def test_typed_text_is_drawn_as_text_and_nothing_comes_from_elsewhere(page, client):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(client.url)
    assert (texts(page, "h1"), texts(page, ".labels li")) == (["<b>model.ner"], ["ADR", "Drug"])
    sentences = ["😀 <img src=x> neck and hip pain.", "I took aspirin."]
    page.keyboard.insert_text(" ".join(sentences))
    expect(page.get_by_role("status")).to_have_text("3 mentions")
    assert texts(page) == sentences and page.locator("img, b").count() == 0
    page.locator(".ner-link").first.click()
    assert details(page) == ["ADR: neck … pain", "[14, 18) [27, 31) score 0.75"]
    assert texts(page, ".ner-cell:has(.ner-bar.lit)") == ["neck", "pain"]
    assert set(requested) == {f"{client.url}/", f"{client.url}/draw"}


def test_a_slow_answer_never_replaces_a_newer_one(page, client, model):
    page.goto(client.url)
    model.may_work.clear()
    with page.expect_request("**/draw"):
        page.get_by_role("textbox").fill("rash")
    with page.expect_event("requestfailed"):
        page.get_by_role("textbox").fill("fine")
    model.may_work.set()
    expect(page.get_by_role("status")).to_have_text("No mentions")
    assert texts(page) == ["fine"]


def test_a_refusal_replaces_the_old_drawing_with_its_reason(page, client):
    page.goto(client.url)
    page.get_by_role("textbox").fill("rash")
    expect(page.get_by_role("status")).to_have_text("1 mention")
    page.get_by_role("textbox").fill("a " * MAX_DRAWN_CHARACTERS)
    expect(page.get_by_role("status")).to_contain_text("more than 50,000 characters")
    assert texts(page) == []


def test_the_token_is_the_password_in_a_browser(page, start):
    token = "a-token-of-enough-letters"
    page.goto(f"http://me:{token}@127.0.0.1:{start(token).port}")
    page.get_by_role("textbox").fill("rash")
    expect(page.get_by_role("status")).to_have_text("1 mention")
