"""One contest in Chromium, from the first entrant to the marks. It fails on any error in a page's console."""

import csv
import re
import shutil
import tarfile

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import arena, needs, write
from tests.web.server.serving import bot_source, eventually, make_league, serving

pytestmark = needs("chromium", "bwrap")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
# It passes the checklist, whose matches are few, and then crashes now and again.
FLAKY = bot_source("thinking hard", "turn.moves[0] if next(turns) < 120 else 1 // 0").replace(
    "def ", "turns = iter(range(10**9))\ndef "
)
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def open_page():
    problems = []

    def new_page(url, **options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(90_000)
        page.on("console", lambda message: "status of 4" in message.text or problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(url)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield new_page
    assert not problems


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).first.click()


def sees(page, selector, text):
    expect(page.locator(selector).first).to_contain_text(text, timeout=90_000)


def download(page, name):
    with page.expect_download() as started:
        click(page, name)
    return started.value.path()


def join(page, name, code):
    click(page, "Get started")
    click(page, "Join")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Join code").fill("wrong")
    click(page, "Join")
    sees(page, "[role=alert]", "isn't the join code")
    page.get_by_label("Join code").fill(code)
    click(page, "Join")
    key = page.locator("#key").inner_text()
    click(page, "I have kept it")
    sees(page, "#banner", "You have no bot yet")
    return key


def test_a_whole_contest(open_page):
    make_league("contest")
    with serving("contest") as server:
        reader = open_page(server.url, viewport={"width": 360, "height": 740})
        an_entrant_without_javascript(open_page(server.url, java_script_enabled=False), server)
        ann = open_page(server.url)
        key = an_entrant(ann, server)
        a_reader(reader)
        the_organiser(open_page(server.link), server, ann, key)
        used = open_page(server.link)
        click(used, "Sign in as the organiser")
        sees(used, "[role=alert]", "used up")
    arena("verify", "contest")


def an_entrant_without_javascript(page, server):
    join(page, "bob", server.code)
    click(page, "Get started")
    sees(page, "main", "5 s for each move")
    starter = shutil.copy(download(page, "Python"), "python-bot.zip")
    click(page, "My page")
    page.locator("#file").set_input_files(starter)
    click(page, "Submit")
    sees(page, "#progress", "Accepted")


def an_entrant(page, server):
    key = join(page, "ann", server.code)
    page.evaluate(DROP, ["bot.py", FLAKY])
    sees(page, "#progress", "It is version 1")
    sees(page, "#report", "✓ answers hello with ready")
    click(page, "Back to my page")
    sees(page, "#banner", "Its rating is likely between")

    page.locator("#file").set_input_files(write("bot.py", "print(oops\n"))
    click(page, "Submit")
    sees(page, "#progress", "any earlier version plays on")
    sees(page, "#report", "SyntaxError")

    eventually(lambda: server.stranger.json("api/matches", bot="ann", result="fault")["matches"])
    click(page, "Back to my page")
    click(page, "All")
    page.get_by_label("Against").select_option("bob")
    page.get_by_label("Result").select_option("fault")
    click(page, "Show")
    sees(page, ".match", "forfeit")
    page.goto(f"{server.url}replays/{server.stranger.json('api/matches', result='fault')['matches'][0]['match']}.html")
    sees(page, ".own-log", "ZeroDivisionError")
    expect(page.locator(".own-log")).to_have_count(1)
    assert download(page, "Transcript").read_text().count("\n") >= 3

    click(page, "My page")
    page.evaluate(DROP, ["bot.py", bot_source("second try")])
    sees(page, "#progress", "It is version 2")
    click(page, "Back to my page")
    with tarfile.open(download(page, "Download version 1")) as source:
        assert source.extractfile("ann-v1/bot.py").read().decode() == FLAKY
    click(page, "Play this one")
    sees(page, "#banner", "Version 1")
    return key


def a_reader(page):
    """The page was opened before anyone had joined, and hasn't been reloaded."""
    sees(page, "#standings", "ann")
    page.locator("#standings").get_by_role("link", name="ann").first.click()
    sees(page, "h1", "ann")
    click(page, "Replays")
    page.locator("a.match").first.click()
    sees(page, "h1", "bob")
    expect(page.locator(".own-log")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def the_organiser(page, server, ann, old_key):
    click(page, "Sign in as the organiser")
    sees(page, "#admission", server.code)
    click(page, "Pause play")
    sees(page, "#workers", "Play is paused")
    click(page, "Close submissions")
    ann.reload()
    sees(ann, ".notice", "Submissions are closed")
    click(page, "Open submissions")

    click(page, "ann")
    page.get_by_label("Name").fill("Bob")
    click(page, "Rename")
    sees(page, "[role=alert]", "is taken")
    page.go_back()
    page.get_by_label("Name").fill("Anne")
    click(page, "Rename")
    click(page, "Withdraw")
    sees(ann, "#banner", "You are withdrawn")
    click(page, "Restore")
    click(page, "Play this one")
    click(page, "Issue a new key")
    key = page.locator("#key").inner_text()
    assert server.visitor(old_key).get("api/me").status_code == 401
    ann.reload()
    ann.get_by_label("Key").fill(key)
    click(ann, "Sign in")
    sees(ann, "#banner", re.compile(r"Version 2\s+Anne"))

    click(page, "Back to the entrants")
    sees(page, "#history", "ann was renamed Anne")
    page.get_by_label("Deals a table").fill("7")
    click(page, "Start the final")
    sees(page, "#workers", "Play has ended")
    marks = list(csv.DictReader(download(page, "Download the marks").read_text("utf-8-sig").splitlines()))
    assert [(row["name"], row["matches"]) for row in marks] == [("Anne", "14"), ("bob", "14")]
    click(page, "Start a knockout")
    eventually(lambda: server.stranger.json("leaderboard.json").get("champion"))
    with tarfile.open(download(page, "Download a backup")) as backup:
        assert "contest/results.db" in backup.getnames()
    click(page, "Sign out")
    click(page, "Bracket")
    sees(page, "#bracket", "Anne")
