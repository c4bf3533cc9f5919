// A time that is typed is the browser's own, so its form also sends that time's offset from UTC.
"use strict";

document.addEventListener("submit", ({ target: form }) => {
  if (!form.matches("[data-local-time]") || !form.deadline.value) return;
  const ahead = -new Date(form.deadline.value).getTimezoneOffset();
  const digits = (number) => String(number).padStart(2, "0");
  form.offset.value = `${ahead < 0 ? "-" : "+"}${digits(Math.floor(Math.abs(ahead) / 60))}:${digits(Math.abs(ahead) % 60)}`;
});
