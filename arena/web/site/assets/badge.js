// Puts the site's own address into a badge's snippet. Only the reader's browser knows it.
"use strict";

if (location.protocol !== "file:") {
  const [snippet, copy] = ["snippet", "copy"].map((id) => document.getElementById(id));
  const site = new URL("..", location.href).href.replaceAll("(", "%28").replaceAll(")", "%29");
  snippet.textContent = snippet.textContent.replaceAll("(SITE/", () => `(${site}`);
  document.getElementById("by-hand").hidden = true;
  copy.hidden = !navigator.clipboard;
  copy.addEventListener("click", async () => {
    await navigator.clipboard.writeText(snippet.textContent);
    copy.textContent = "Copied";
  });
}
