// Saves the sign-in links that are on the page as a file. The server keeps none of them, so it can't.
"use strict";

const saving = document.getElementById("save-links");
if (saving) {
  saving.href = URL.createObjectURL(new Blob([JSON.parse(document.getElementById("sheet").textContent)], { type: "text/csv" }));
  saving.hidden = false;
}
