"""A newcomer with nothing but Chromium goes from joining to a rated bot."""

import pytest
from playwright.sync_api import expect

from tests.support import arena, needs, write
from tests.web.server.in_a_browser import click, sees
from tests.web.server.serving import make_league, serving
from tests.web.server.test_trials import COACH
from tests.web.site.browsing import serious_faults

pytestmark = [needs("chromium", "bwrap"), pytest.mark.xdist_group("editor")]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# The second press comes while the answer to the first is on its way.
PRESS_TWICE = "button => { button.click(); setTimeout(() => button.click(), 150); }"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor") / "club"
    make_league(folder, 'coach = "wise"', rules=["target=30"])
    arena("submit", write(folder.parent / "wise.py", COACH), "--league", folder, "--benchmark")
    with serving(folder) as server:
        yield server


def put_caret_after(page, text):
    page.locator("#code").click()
    move = "(area, text) => area.setSelectionRange(...Array(2).fill(area.value.indexOf(text) + text.length))"
    page.locator("#code").evaluate(move, text)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


@pytest.mark.parametrize("device", ["desktop", "phone", "slow"])
def test_from_joining_to_a_rated_bot(open_page, server, device):
    page = open_page(f"{server.url}start", **(PHONE if device == "phone" else {}))

    def press(name):
        if device != "slow":
            return click(page, name)
        page.wait_for_load_state()
        page.get_by_role("button", name=name, exact=True).first.evaluate(PRESS_TWICE)

    if device == "slow":
        slow = {"offline": False, "latency": 400, "downloadThroughput": 200_000, "uploadThroughput": 50_000}
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", slow)
    click(page, "Join")
    page.get_by_label("Name").fill(device)
    page.get_by_label("Join code").fill(server.code)
    press("Join")
    key = page.locator("#key").inner_text()
    page.reload()
    assert page.locator("#key").inner_text() == key
    press("I have kept it")
    expect(page.locator("#gutter div")).to_have_count(22, timeout=90_000)

    put_caret_after(page, "def choose(turn: Turn) -> tuple[Move, str]:")
    page.keyboard.type("\nprint('I hold', len(turn.hands))")
    page.reload()
    assert "str]:\n    print('I hold', len(turn.hands))\n" in page.locator("#code").input_value()
    press("Try it")
    sees(page, "#failing", "It failed at line 15, with AttributeError")
    sees(page, "#gutter .failing", "15")
    sees(page, "#report", "Traceback")
    assert not serious_faults(page)
    assert fits(page)

    put_caret_after(page, "len(turn.hands")
    page.keyboard.press("Backspace")
    expect(page.locator("#gutter .failing")).to_have_count(0)
    page.locator("#code").fill(page.locator("#code").input_value().replace("best = max", "best = min"))
    press("Try it")
    sees(page, "#progress", "It is worse than wise.")
    assert not serious_faults(page)
    click(page, "Watch a loss")
    press("Show my mistakes")
    sees(page, "#review", "as wise sees it")
    assert not serious_faults(page)
    assert fits(page)
    for match in range(1, 20):  # A bot may have had no choice in a whole match.
        if "I hold" in page.locator(".own-log").inner_text():
            break
        page.goto(f"{page.url.rpartition('/')[0]}/{match}")
    sees(page, ".own-log", "I hold")

    click(page, "Back to the editor")
    press("Submit these files")
    sees(page, "#progress", "It is version 1")
    sees(page, "#banner", "its rating is likely between")
    put_caret_after(page, "best = min")
    page.keyboard.type(" ")
    press("Submit this code")
    sees(page, "#progress", "It is version 2")
    sees(page, "#versions", "Version 2")
    press("Play this one")
    sees(page, "#banner", "Version 1")
    expect(page.locator("#submissions tbody tr")).to_have_count(5, timeout=90_000)
    assert fits(page)
    assert not serious_faults(page)
    click(page, "All")
    sees(page, ".match", "v1")
    page.locator(".match").first.click()
    sees(page, "h1", "version 1")


def test_the_editor_works_by_keyboard_and_forgets_its_draft_on_signing_out(open_page, server):
    key = server.join("typist").key
    page = open_page(f"{server.url}me?edit=starter")
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    page.wait_for_url("**/me?edit=starter")
    code, keys = page.get_by_label("strategy.py, from the Python starter"), page.keyboard
    starter = code.input_value()
    code.focus()
    keys.press("Tab")
    expect(page.locator("#indent")).to_be_focused()

    code.focus()
    keys.press("Control+a")
    keys.type("if a:\nb\nc")
    keys.press("Shift+Tab")
    assert code.input_value() == "if a:\n    b\nc"
    keys.press("Control+a")
    keys.press("Tab")
    assert code.input_value() == "    if a:\n        b\n    c"
    keys.press("Control+z")
    assert code.input_value() == "if a:\n    b\nc"
    keys.press("Escape")
    keys.press("Tab")
    expect(page.locator("#indent")).to_be_focused()

    code.fill("x = 1\ny = (\n")
    keys.press("Control+Enter")
    sees(page, "#failing", "line 2, with SyntaxError")
    click(page, "Go to that line")
    keys.type("#")
    assert code.input_value() == "x = 1\n#y = (\n"

    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Sign out")
    page.wait_for_url("**/index.html")
    assert page.evaluate("localStorage.length") == 0
    page.goto(f"{server.url}signin")
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")
    expect(code).to_have_value(starter)
