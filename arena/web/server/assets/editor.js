// Runs the editor on My page. It keeps the draft in this browser, sends it without leaving the page, and marks the line
// that the outcome's report blames.
"use strict";

(() => {
  const byId = (id) => document.getElementById(id);
  const [form, area, latest] = ["editor", "code", "latest"].map(byId);
  if (!form) return;
  const base = form.base.value;
  const shelf = `arena drafts ${location.pathname} ${form.dataset.owner}`;
  // A draft is kept for each base. `sent` says which submission was made from which text.
  const stored = () => ({ drafts: {}, ...JSON.parse(localStorage.getItem(shelf)) });
  const store = (change) => localStorage.setItem(shelf, JSON.stringify({ ...stored(), ...change }));
  let sending = false;

  async function send(event) {
    if (!event.target.matches("[data-stay]")) return;
    event.preventDefault();
    if (sending) return;
    sending = true;
    const sent = event.target;
    const text = sent === form ? area?.value : undefined;
    const address = event.submitter?.hasAttribute("formaction") ? event.submitter.formAction : sent.action;
    byId("unsent").textContent = "";
    latest.setAttribute("aria-busy", true);
    try {
      const body = new URLSearchParams(new FormData(sent));
      const response = await fetch(address, { method: "POST", body, headers: { Accept: "application/json, text/html" } });
      if (response.ok) show(response.url, await response.text(), text);
      else byId("unsent").textContent = (await response.json()).error;
    } catch {
      byId("unsent").textContent = "The server didn't answer. Your code is still here, so try again.";
    }
    latest.removeAttribute("aria-busy");
    sending = false;
  }

  function show(address, html, text) {
    const page = new DOMParser().parseFromString(html, "text/html");
    const title = document.createElement("h3");
    title.textContent = page.querySelector("h1").textContent;
    latest.dataset.from = address;
    latest.replaceChildren(title, page.getElementById("outcome"));
    latest.focus({ preventScroll: true });
    latest.scrollIntoView({ block: "nearest" });
    if (text !== undefined) store({ sent: { address, text } });
  }

  /** Return the line of this file that the report blames. Python names it last, and a compiler first. */
  function blamedLine(report) {
    const file = area.dataset.file.split("/").pop().replace(/\W/g, "\\$&");
    const python = [...report.matchAll(new RegExp(`[/"]${file}", line (\\d+)`, "g"))].pop();
    const others = [...report.matchAll(new RegExp(`.*\\b${file}(?::\\[?|\\()(\\d+).*`, "g"))];
    return Number((python ?? others.find(([line]) => !/\b(warning|note):/.test(line)))?.[1] ?? 0);
  }

  function markFailure(code) {
    const { sent } = stored();
    const isOfThisText = sent?.text === area.value && sent.address === new URL(latest.dataset.from ?? "", location).href;
    const report = isOfThisText ? (latest.querySelector("#report pre")?.textContent ?? "") : "";
    const blamed = report.includes("✗") ? blamedLine(report) : 0;
    const line = blamed <= area.value.split("\n").length ? blamed : 0;
    const error = ([...report.matchAll(/^ +([\w.]*(?:Error|Exception)\b.*)$/gm)].pop() ?? report.match(/\berror\b.*?: (.*)/))?.[1];
    const text = line ? `It failed at line ${line}${error ? `, with ${error}` : "."}` : "";
    latest.classList.toggle("of-this-text", isOfThisText);
    if (byId("failing").textContent === text) return;
    byId("failing").textContent = text;
    byId("to-failing").hidden = !line;
    code.mark(line);
  }

  function keepDraft() {
    const isChanged = area.value !== area.defaultValue;
    const titles = { ...stored().titles, [base]: form.dataset.title };
    store({ drafts: { ...stored().drafts, [base]: isChanged ? area.value : undefined }, titles });
    byId("kept").textContent = isChanged ? "Your draft is kept in this browser." : "";
    byId("start-again").hidden = !isChanged;
  }

  function listOtherDrafts() {
    const { drafts, titles } = stored();
    for (const [other, text] of Object.entries(drafts).reverse().slice(0, 4)) {
      if (other === base || text === area.defaultValue || text === area.value) continue;
      const link = Object.assign(document.createElement("a"), { className: "action small", href: `me?edit=${other}#write` });
      link.textContent = `My draft from ${titles[other]}`;
      form.querySelector(".tools").append(link);
    }
  }

  function openEditor() {
    // The page goes back to what was last being edited, unless another version has become the current one since.
    const { drafts, last } = stored();
    if (!form.dataset.asked && last?.current === form.dataset.current && last.base !== base && drafts[last.base]) {
      return location.replace(`me?edit=${last.base}${location.hash}`);
    }
    store({ last: { base, current: form.dataset.current } });
    const isLost = form.dataset.asked && form.dataset.asked !== base; // Its files have gone, but its text needn't.
    area.value = (isLost ? drafts[form.dataset.asked] : null) ?? drafts[base] ?? area.defaultValue;
    const code = new CodeArea(area, byId("gutter"));
    const changed = () => (keepDraft(), markFailure(code));
    area.addEventListener("input", changed);
    area.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("try")?.click();
    });
    byId("indent").onclick = () => code.shift(true);
    byId("outdent").onclick = () => code.shift(false);
    byId("to-failing").onclick = () => code.goToMark();
    byId("start-again").onclick = () => {
      if (!confirm("Discard your changes?")) return;
      area.focus();
      area.select();
      code.type(area.defaultValue);
    };
    form.querySelector(".tools").hidden = false;
    new MutationObserver(() => markFailure(code)).observe(latest, { childList: true, subtree: true });
    addEventListener("storage", () => {
      const text = stored().drafts[base] ?? area.defaultValue; // Another tab has the same draft open.
      if (text === area.value) return;
      area.value = text;
      code.number();
    });
    changed();
    listOtherDrafts();
  }

  // The next person at a shared computer mustn't find the drafts.
  document.querySelector("form[action$=signout]").addEventListener("submit", (event) => {
    const { drafts, sent } = stored();
    const isUnsent = area && drafts[base] && drafts[base] !== sent?.text;
    if (isUnsent && !confirm("Signing out drops your draft, which you haven't tried or submitted.")) event.preventDefault();
    else localStorage.removeItem(shelf);
  });
  document.addEventListener("submit", send);
  new MutationObserver(() => (byId("unsent").textContent = "")).observe(latest, { childList: true, subtree: true });
  if (form.opponent) {
    form.opponent.value = [...form.opponent.options].find(({ value }) => value === stored().opponent)?.value ?? form.opponent.value;
    form.opponent.onchange = () => store({ opponent: form.opponent.value });
  }
  if (area) openEditor();
})();
