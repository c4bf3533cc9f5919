"""What tests of the server's pages do in Chromium."""

from playwright.sync_api import expect

_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).first.click()


def drop(page, name, text):
    """The page's script must be listening first."""
    page.locator("#file").wait_for(state="attached")
    page.wait_for_load_state()
    page.evaluate(_DROP, [name, text])
    assert page.locator("#file").input_value().endswith(name)


def sees(page, selector, text):
    expect(page.locator(selector).first).to_contain_text(text, timeout=90_000)


def download(page, name):
    with page.expect_download() as started:
        click(page, name)
    return started.value.path()
