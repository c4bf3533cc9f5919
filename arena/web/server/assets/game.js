// A visitor's game. It knows no rules: the server sends each screen, with the moves that may be sent back.
"use strict";

(() => {
  const part = (id) => document.getElementById(id);
  const table = createTable(part("table"), JSON.parse(part("seating").textContent));
  const hand = element("div", { id: "hand", role: "group", ariaLabel: "Your tiles" });
  table.racks[0].after(hand);
  let screen;
  let sending = false;

  async function ask(address, options) {
    const response = await fetch(`${location.pathname}/${address}`, { ...options, headers: { Accept: "application/json" } });
    return { status: response.status, body: await response.json() };
  }

  async function follow() {
    for (;;) {
      const answer = await ask("screen").catch(() => null);
      if (answer?.status === 404) return show({ ...screen, status: "ended", text: answer.body.error, choices: [] });
      if (answer?.status === 200) {
        show(answer.body);
        if (screen.status !== "waiting") return;
      } else {
        part("news").textContent = "The server isn't answering. Trying again.";
        await new Promise((resolve) => setTimeout(resolve, 2000));
      }
    }
  }

  async function send(move) {
    if (sending) return;
    sending = true;
    const body = new URLSearchParams({ step: screen.step, move });
    show({ ...screen, status: "waiting", text: "", choices: [] });
    const answer = await ask("move", { method: "POST", body }).catch(() => null);
    if (answer?.status === 200) show(answer.body);
    if (screen.status === "waiting") await follow();
    if (answer?.body.error) part("news").prepend(`${answer.body.error} `);
    sending = false;
  }

  function show(next) {
    screen = { log: [], sheet: [], notices: [], ...next };
    const { status, table: state } = screen;
    const mayFocus = document.activeElement === document.body || part("game").contains(document.activeElement);
    if (state) table.draw(state);
    part("game").dataset.status = status;
    part("news").textContent = screen.text || "The bots are thinking.";
    hand.classList.toggle("choosing", status === "turn");
    hand.replaceChildren(...(state?.racks[0].tiles ?? []).map(tileButton));
    part("actions").replaceChildren(...(status === "hand over" ? [actionButton("Next hand", "next")] : []));
    part("notices").replaceChildren(...screen.notices.map((text) => element("p", { className: "notice" }, text)));
    part("so-far").replaceChildren(...screen.log.map((text) => element("li", {}, text)));
    part("sheet").tBodies[0].replaceChildren(...screen.sheet.map(sheetRow));
    part("afterwards").hidden = !["over", "ended"].includes(status);
    part("leave").hidden = !part("afterwards").hidden;
    if (status === "ended") part("watch")?.remove();
    const first = "#hand [aria-disabled=false], #actions button, #afterwards:not([hidden]) a";
    if (mayFocus) document.querySelector(first)?.focus({ preventScroll: true });
  }

  function sheetRow(scores, at) {
    const cells = scores.map((score) => element("td", {}, element("b", {}, `${score}`)));
    return element("tr", {}, element("th", { scope: "row" }, `${at + 1}`), ...cells);
  }

  function actionButton(label, move) {
    return element("button", { className: "action main", value: move, onclick: () => send(move) }, label);
  }

  function tileButton(tile) {
    const choices = screen.choices.filter((choice) => `${choice.tile}` === `${tile}`);
    const picture = shape("svg", { viewBox: "0 0 1 2", "aria-hidden": "true" });
    picture.append(drawTile({ tile, x: 0.5, y: 1, angle: 90 }, false));
    const button = element("button", { ariaLabel: tile.join("-"), ariaDisabled: `${!choices.length}` }, picture);

    function offerEnds() {
      for (const other of hand.children) other.removeAttribute("aria-pressed");
      button.ariaPressed = "true";
      part("news").textContent = `${tile.join("-")} fits both ends. Choose one.`;
      part("actions").replaceChildren(...choices.map(({ end, move }) => actionButton(end, move)));
    }

    function pick() {
      if (choices.length === 1) return send(choices[0].move);
      offerEnds();
      part("actions").firstChild.focus({ preventScroll: true });
    }

    function drop(target) {
      if (target?.parentElement === part("actions")) target.click();
      else if (part("table").contains(target) && !hand.parentElement.contains(target)) pick();
    }

    if (choices.length) makeMovable(button, pick, () => choices.length > 1 && offerEnds(), drop);
    return button;
  }

  function makeMovable(button, onTap, onLift, onDrop) {
    let from = null;
    let dragged = false;
    const putBack = () => {
      from = null;
      button.classList.remove("dragged");
      button.style.translate = "";
    };
    button.onpointerdown = (event) => {
      [from, dragged] = [event, false];
      button.setPointerCapture(event.pointerId);
    };
    button.onpointermove = ({ clientX, clientY }) => {
      if (!from) return;
      const [across, down] = [clientX - from.clientX, clientY - from.clientY];
      if (!dragged && Math.hypot(across, down) < 10) return;
      if (!dragged) onLift();
      dragged = true;
      button.classList.add("dragged");
      button.style.translate = `${across}px ${down}px`;
    };
    button.onpointerup = ({ clientX, clientY }) => {
      const target = document.elementFromPoint(clientX, clientY);
      putBack();
      if (dragged) onDrop(target);
    };
    button.onpointercancel = putBack;
    // A drag also ends in a click. One from the keyboard has no detail.
    button.onclick = ({ detail }) => (!dragged || !detail) && onTap();
  }

  follow();
})();
