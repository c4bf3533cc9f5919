// Keeps the parts of a page that are marked data-live up to date, by fetching the page again.
"use strict";

(() => {
  const parts = () => [...document.querySelectorAll("[data-live][id]")];
  const pause = () => (document.querySelector("[data-live=fast]") ? 700 : 3000);
  const shown = new Map(parts().map((part) => [part.id, part.outerHTML]));

  function inUse(part) {
    const selection = getSelection();
    const focused = document.activeElement;
    return (
      (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
      (part.contains(focused) && focused.matches("input, select, :focus-visible")) ||
      part.matches(":active") ||
      part.querySelector("details[open]")
    );
  }

  function swap(part, fresh) {
    const scrolled = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
    shown.set(part.id, fresh.outerHTML);
    // The element stays, so that a screen reader goes on following it.
    for (const name of part.getAttributeNames()) if (!fresh.hasAttribute(name)) part.removeAttribute(name);
    for (const { name, value } of fresh.attributes) part.setAttribute(name, value);
    part.replaceChildren(...fresh.childNodes);
    part.querySelectorAll(".scroll").forEach((box, at) => (box.scrollLeft = scrolled[at] ?? 0));
  }

  async function update() {
    const response = await fetch(location.href, { cache: "no-cache" });
    if (!response.ok || response.redirected) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // The front page becomes a final's when that is revealed, and none of the old page's links would fit it.
    if (page.body.dataset.results !== document.body.dataset.results) return location.reload();
    for (const part of parts()) {
      const fresh = page.getElementById(part.id);
      if (fresh && fresh.outerHTML !== shown.get(part.id) && !inUse(part)) swap(part, fresh);
    }
  }

  async function follow() {
    while (parts().length) {
      await new Promise((resolve) => setTimeout(resolve, pause()));
      if (!document.hidden) await update().catch(() => {}); // The server may be restarting.
    }
  }

  const address = document.getElementById("site-address");
  if (address) address.textContent = new URL(address.dataset.home || ".", location.href).href;
  follow();
})();
