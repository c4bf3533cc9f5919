// Lets a file be chosen by dropping it anywhere on the page, and refuses one that is too large before it is sent.
"use strict";

(() => {
  const input = document.getElementById("file");
  if (!input) return;
  const zone = input.closest(".drop");

  function judge() {
    const limit = Number(input.dataset.mostMib);
    const large = input.files[0]?.size > limit * 2 ** 20;
    input.setCustomValidity(large ? `This file is over the league's limit of ${limit} MiB.` : "");
    input.reportValidity();
  }

  input.addEventListener("change", judge);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files"); // Text may be dragged within the editor.
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("over");
    const { files, items } = event.dataTransfer;
    if (files.length !== 1 || items[0].webkitGetAsEntry()?.isDirectory) {
      input.setCustomValidity("Drop one file. For a bot of several, zip its folder first.");
      input.reportValidity();
      return;
    }
    input.files = files;
    judge();
    zone.scrollIntoView({ block: "center" });
    input.focus();
  });
})();
