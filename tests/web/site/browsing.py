"""Headless Chromium, for tests of pages."""

import shutil

from axe_playwright_python.sync_playwright import Axe

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def launch(playwright):
    """The shell is Chromium without its own interface, and takes half the time."""
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=program, args=FLAGS)


def serious_faults(page):
    """What axe-core finds, in light and then in dark. Only colours differ between the two."""
    found = []
    for scheme, rules in [("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})]:
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page, options={"resultTypes": ["violations"], **rules}).response["violations"]
        found += [
            (scheme, violation["id"], node["html"], node["failureSummary"])
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:2]
        ]
    page.emulate_media(color_scheme="light")
    return found
