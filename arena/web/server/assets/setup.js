// Fills the set-up form's rules in from whichever preset is chosen.
"use strict";

document.querySelector("[name=preset]").addEventListener("change", ({ target: { form, value } }) => {
  const preset = JSON.parse(document.getElementById("presets").textContent)[value];
  for (const [key, option] of Object.entries({ ...preset, filled_for: value })) {
    if (form.elements[key]) form.elements[key].value = option;
  }
});
