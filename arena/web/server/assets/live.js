// Keeps the parts of a page that are marked data-live up to date, by fetching the page again.
// Parts marked "together" show one moment, so none changes while the reader is using another.
// Within an element that has data-from, they come from the page at that address.
"use strict";

(() => {
  const parts = () => [...document.querySelectorAll("[data-live][id]")];
  const sourceOf = (part) => part.closest("[data-from]")?.dataset.from ?? "";
  const partsFrom = (source) => parts().filter((part) => sourceOf(part) === source);
  const [TICK, SLOW_TICKS] = [500, 6];
  const shown = new Map(parts().map((part) => [part.id, part.outerHTML]));

  function inUse(part) {
    const selection = getSelection();
    const focused = document.activeElement;
    return (
      (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
      (part.contains(focused) && focused.matches("input, select, :focus-visible") && !part.closest("#outcome")) ||
      part.matches(":active") ||
      part.querySelector("details[open]")
    );
  }

  function swap(part, fresh) {
    const scrolled = [...part.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
    shown.set(part.id, fresh.outerHTML);
    // The element stays, so that a screen reader goes on following it.
    for (const name of part.getAttributeNames()) if (!fresh.hasAttribute(name)) part.removeAttribute(name);
    for (const { name, value } of fresh.attributes) part.setAttribute(name, value);
    const focused = part.contains(document.activeElement) && document.activeElement.textContent;
    part.replaceChildren(...fresh.childNodes);
    [...part.querySelectorAll("a, button, summary")].find((control) => control.textContent === focused)?.focus();
    part.querySelectorAll(".scroll").forEach((box, at) => box.scrollTo(...(scrolled[at] ?? [0, 0])));
  }

  async function update(source) {
    const response = await fetch(source || location.href, { cache: "no-cache" });
    if (!response.ok || response.redirected) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // The front page becomes a final's when that is revealed, and none of the old page's links would fit it.
    if (!source && page.body.dataset.results !== document.body.dataset.results) return location.reload();
    const isHeld = partsFrom(source).some((part) => part.dataset.live === "together" && inUse(part));
    for (const part of isHeld ? [] : partsFrom(source)) {
      const fresh = page.getElementById(part.id);
      if (fresh && fresh.outerHTML !== shown.get(part.id) && !inUse(part)) swap(part, fresh);
    }
    document.dispatchEvent(new Event("refreshed"));
  }

  async function follow() {
    for (let tick = 1; parts().length; tick++) {
      await new Promise((resolve) => setTimeout(resolve, TICK));
      const due = parts().filter((part) => !document.hidden && (part.dataset.live === "fast" || tick % SLOW_TICKS === 0));
      for (const source of new Set(due.map(sourceOf))) await update(source).catch(() => {}); // It may be restarting.
    }
  }

  const address = document.getElementById("site-address");
  if (address) address.textContent = new URL(address.dataset.home || ".", location.href).href;
  document.addEventListener("submit", ({ target: form, submitter }) => {
    if (form.dataset.busy) submitter.textContent = form.dataset.busy;
  });
  follow();
})();
