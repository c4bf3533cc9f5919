// A visitor's game. It knows no rules: the server sends each screen, with its frames and the moves that may be sent back.
"use strict";

(() => {
  const FRAME_MS = 700;
  const SETTLE_MS = 450; // Nothing more can be played for this long after a move, so that a double tap plays one tile.
  const RETRY_MS = 3000;
  const SENTENCES_SHOWN = 3;
  const part = (id) => document.getElementById(id);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const table = createTable(part("table"), JSON.parse(part("seating").textContent));
  const hand = element("div", { id: "hand", role: "group", ariaLabel: "Your tiles" });
  const result = element("p", { id: "result" });
  table.racks[0].after(hand);
  table.line.after(result);
  let screen; // This is null while frames are being shown, or the server is being asked.
  let told = { step: -1, frames: 0 };
  let focusIsOurs = true;
  let mishap = ""; // This tells of a move that wasn't played, until the next one is made.

  async function ask(address, options) {
    const response = await fetch(`${location.pathname}/${address}`, { ...options, headers: { Accept: "application/json" } });
    return { status: response.status, body: await response.json() };
  }

  /** Shows screens until one needs the visitor. `asked` is the first request, and `settled` the earliest time for that. */
  async function follow(asked, settled) {
    for (;;) {
      const answer = await asked.catch(() => null);
      if (answer?.status === 404) return tell(answer.body.error);
      const isWaiting = answer?.status !== 200 || answer.body.status === "waiting";
      if (answer?.status === 200) {
        if (isWaiting) asked = ask("screen"); // The bots think while the frames are shown.
        await showFrames(answer.body);
        await settled;
        rest(answer.body);
        if (!isWaiting) return;
        continue;
      }
      const isStale = [400, 409].includes(answer?.status);
      if (answer?.status === 409) mishap = "The game had moved on elsewhere, so your move wasn't played.";
      else if (!isStale) mishap = "The server was out of reach, so look whether your move was played.";
      tell(isStale ? answer.body.error : `${answer?.body.error ?? "The server isn't answering."} Trying again.`);
      await pause(isStale ? FRAME_MS : RETRY_MS);
      asked = ask("screen");
    }
  }

  function send(move) {
    if (!screen) return;
    const body = new URLSearchParams({ step: screen.step, move });
    focusIsOurs = true;
    screen = null;
    mishap = "";
    part("game").dataset.status = "waiting";
    part("actions").replaceChildren();
    follow(ask("move", { method: "POST", body }), pause(SETTLE_MS));
  }

  async function showFrames({ step, frames, table: resting }) {
    const unseen = frames.slice(told.step === step ? told.frames : 0);
    told = { step, frames: frames.length };
    for (const frame of unseen) {
      speak(frame.text);
      if (reducedMotion.matches) continue;
      part("news").textContent = frame.text;
      drawTable({ ...frame.table, plays: resting.plays, laid: frame.table.plays.length }, []);
      await pause(FRAME_MS);
    }
  }

  function rest(next) {
    const { status, text, frames, choices } = next;
    const lately = frames.slice(reducedMotion.matches ? -SENTENCES_SHOWN : -1).map((frame) => frame.text);
    screen = status === "waiting" ? null : next;
    drawTable(next.table, choices);
    part("game").dataset.status = status;
    const isCounted = ["hand over", "over"].includes(status);
    part("news").replaceChildren(element("span", {}, mishap || (isCounted ? next.ending : lately.join(" "))), " ", element("b", {}, text));
    if (screen) speak(`${mishap} ${text} ${next.verdict}`.trim());
    result.textContent = next.verdict;
    part("actions").replaceChildren(...(status === "hand over" ? [actionButton("Next hand", "next")] : []));
    if (part("notices").children.length !== next.notices.length) {
      part("notices").replaceChildren(...next.notices.map((notice) => element("p", { className: "notice" }, notice)));
    }
    part("so-far").replaceChildren(...next.log.map((line) => element("li", {}, line)));
    part("sheet").tBodies[0].replaceChildren(...next.sheet.map(sheetRow));
    part("afterwards").hidden = part("leave").hidden = false;
    part(status === "over" ? "leave" : "afterwards").hidden = true;
    const first = "#hand [aria-disabled=false], #actions button, #afterwards:not([hidden]) a";
    if (focusIsOurs) document.querySelector(first)?.focus({ preventScroll: true });
  }

  function drawTable(state, choices) {
    const { tiles, fresh } = state.racks[0];
    table.draw(state);
    hand.classList.toggle("choosing", choices.length > 0);
    hand.replaceChildren(...tiles.map((tile) => ownTile(tile, choices.filter((choice) => `${choice.tile}` === `${tile}`))));
    hand.children[tiles.findIndex((tile) => `${tile}` === `${fresh}`)]?.querySelector(".tile").classList.add("fresh");
  }

  function ownTile(tile, choices) {
    function offerEnds() {
      if (!screen || choices.length < 2) return;
      for (const other of hand.children) other.removeAttribute("aria-pressed");
      button.ariaPressed = "true";
      tell(`${tile.join("-")} fits both ends. Choose one.`);
      const cancel = element("button", { className: "action", onclick: cancelChoice }, "Cancel");
      part("actions").replaceChildren(...choices.map(({ end, move }) => actionButton(end, move)), cancel);
    }

    function onTap() {
      if (choices.length === 1) return send(choices[0].move);
      offerEnds();
      part("actions").firstChild?.focus({ preventScroll: true });
    }

    function onDrop(target) {
      if (target?.parentElement === part("actions")) target.click();
      else if (part("table").contains(target) && !hand.parentElement.contains(target)) onTap();
    }

    const button = tileButton(tile, choices.length ? { onTap, onLift: offerEnds, onDrop } : null);
    return button;
  }

  function cancelChoice() {
    const at = [...hand.children].findIndex((button) => button.ariaPressed);
    if (!screen || at < 0) return;
    rest(screen);
    hand.children[at].focus({ preventScroll: true });
  }

  function tell(text) {
    part("news").replaceChildren(element("b", {}, text));
    speak(text);
  }

  // A log is read out in order, where a status would drop whatever came while it was speaking.
  function speak(text) {
    part("spoken").append(element("p", {}, text));
    if (part("spoken").children.length > 40) part("spoken").firstChild.remove();
  }

  function sheetRow(scores, at) {
    const cells = scores.map((score) => element("td", {}, element("b", {}, `${score}`)));
    return element("tr", {}, element("th", { scope: "row" }, `${at + 1}`), ...cells);
  }

  function actionButton(label, move) {
    return element("button", { className: "action main", value: move, onclick: () => send(move) }, label);
  }

  document.addEventListener("focusin", ({ target }) => (focusIsOurs = part("game").contains(target)));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") cancelChoice();
    if (event.repeat && event.key === "Enter") event.preventDefault(); // Holding the key would play tile after tile.
    const playable = [...hand.querySelectorAll("[aria-disabled=false]")];
    const [at, by] = [playable.indexOf(event.target), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (at >= 0 && by) playable.at((at + by) % playable.length).focus();
  });
  part("leave").onsubmit = () => confirm("Leave this game for good? If you only close the page, it waits for you.");
  fillScreenWith(part("game"));
  follow(ask("screen?now"));
})();
