// In a large field the cells have no links, to keep the page small. Each bot's page has them all.
"use strict";

document.addEventListener("click", ({ target }) => {
  if (!target.matches?.(".heat[data-numbers] td[class^=h]")) return;
  const { dataset } = target.closest("table");
  const numbers = dataset.numbers.split(" ").map(Number);
  const pair = [numbers[target.parentElement.sectionRowIndex], numbers[target.cellIndex - 1]];
  location.href = `${dataset.root}pairs/${Math.min(...pair)}-${Math.max(...pair)}.html`;
});
