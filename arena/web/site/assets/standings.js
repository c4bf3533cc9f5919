// The front page's tools: finding a bot, sorting the standings, and going to any pair's matches.
"use strict";

(() => {
  const [find, found, picker] = ["find", "found", "pick-two"].map((id) => document.getElementById(id));
  const [NAME, INTERVAL] = [1, 3];
  const LOWEST_FIRST = [0, NAME, 4];
  const places = new WeakMap(); // This has each row's place as the page was written.
  let order = { column: 0, reversed: false };

  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const nameIn = (row) => row.cells[NAME].querySelector("a").textContent;
  const heatRows = () => [...document.querySelectorAll(".heat tbody tr")];

  function valueIn(row, column) {
    const text = row.cells[column]?.firstChild?.textContent ?? "";
    return column ? parseFloat(text.replaceAll(",", "").replace("−", "-")) : places.get(row);
  }

  function compare(one, other) {
    const { column, reversed } = order;
    const sign = LOWEST_FIRST.includes(column) === reversed ? -1 : 1;
    if (column === NAME) return sign * nameIn(one).localeCompare(nameIn(other), undefined, { numeric: true });
    const [a, b] = [valueIn(one, column), valueIn(other, column)];
    return isNaN(a) - isNaN(b) || sign * (a - b) || places.get(one) - places.get(other);
  }

  function arrange() {
    const table = document.querySelector(".standings");
    find.hidden = !table;
    if (!table) return;
    const rows = [...table.tBodies[0].rows];
    rows.forEach((row, place) => places.has(row) || places.set(row, place));
    for (const row of rows) row.hidden = !plain(row.cells[NAME].textContent).includes(plain(find.value.trim()));
    if (!rows.toSorted(compare).every((row, at) => row === rows[at])) table.tBodies[0].append(...rows.sort(compare));
    const shown = rows.filter((row) => !row.hidden).length;
    found.textContent = shown === rows.length ? "" : `${shown} of ${rows.length} bots ${shown === 1 ? "matches" : "match"}.`;
    [...table.tHead.rows[0].cells].forEach((heading, column) => {
      if (column === INTERVAL) return;
      if (!heading.querySelector("button")) heading.replaceChildren(sortButton(heading.textContent, column));
      const direction = LOWEST_FIRST.includes(column) === order.reversed ? "descending" : "ascending";
      heading.ariaSort = column === order.column ? direction : null;
    });
  }

  function sortButton(textContent, column) {
    const onclick = () => {
      order = { column, reversed: column === order.column && !order.reversed };
      arrange();
    };
    return Object.assign(document.createElement("button"), { textContent, onclick });
  }

  function fillPicker() {
    const bots = heatRows().map(({ dataset }) => dataset);
    const byName = bots.toSorted((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    picker.hidden = bots.length < 2;
    if (picker.hidden) return;
    picker.querySelectorAll("select").forEach((select, at) => {
      const chosen = bots.find((bot) => bot.number === select.value) ?? bots[at];
      if (select === document.activeElement) return; // Its list may be open.
      select.replaceChildren(...byName.map((bot) => new Option(bot.name, bot.number, false, bot === chosen)));
    });
  }

  /** Goes to the page of two rows of the head-to-head table, and returns whether they have one. */
  function openPair(one, other) {
    if (!one || !other || !one.cells[other.sectionRowIndex + 1].matches("[class^=h]")) return false;
    const numbers = [one, other].map((row) => Number(row.dataset.number));
    location.href = `${one.closest("table").dataset.root}pairs/${Math.min(...numbers)}-${Math.max(...numbers)}.html`;
    return true;
  }

  picker.onsubmit = (event) => {
    event.preventDefault();
    const [one, other] = [picker.one, picker.other].map(({ value }) => heatRows().find((row) => row.dataset.number === value));
    const trouble = one === other ? "Choose two different bots." : "Those two haven't met.";
    picker.querySelector("p").textContent = openPair(one, other) ? "" : trouble;
  };
  // In a large field the cells have no links, to keep the page small.
  document.addEventListener("click", ({ target }) => {
    if (target.matches?.(".heat tbody td")) openPair(target.parentElement, heatRows()[target.cellIndex - 1]);
  });
  find.oninput = arrange;
  for (const update of [arrange, fillPicker]) {
    document.addEventListener("refreshed", update);
    update();
  }
})();
