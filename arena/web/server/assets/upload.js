// Lets a file be dropped anywhere on the page, and refuses one that is too large before it is sent.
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
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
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
    input.form.requestSubmit();
  });
})();
