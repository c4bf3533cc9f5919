// Shows every time in the reader's own zone, and lets a time be typed in it.
"use strict";

(() => {
  const style = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
  const format = new Intl.DateTimeFormat("en-GB", style);
  const digits = (number) => String(number).padStart(2, "0");

  function localise() {
    for (const time of document.querySelectorAll("time[datetime*=T]:not([data-local])")) {
      time.dataset.local = "";
      time.textContent = format.format(new Date(time.dateTime));
    }
  }

  // A time's field has a hidden one beside it, with the offset from UTC at that time of year.
  const offsetOf = (field) => field.form.elements[`${field.name}_offset`];
  const fieldsIn = (part) => [...part.querySelectorAll("input[type=datetime-local]")].filter((field) => field.value);
  for (const field of fieldsIn(document).filter((field) => field.defaultValue === field.value)) {
    const moment = new Date(field.value + offsetOf(field).value);
    field.value = new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
  document.addEventListener("submit", ({ target: form }) => {
    for (const field of fieldsIn(form)) {
      const ahead = -new Date(field.value).getTimezoneOffset();
      offsetOf(field).value = `${ahead < 0 ? "-" : "+"}${digits(Math.floor(Math.abs(ahead) / 60))}:${digits(Math.abs(ahead) % 60)}`;
    }
  });
  new MutationObserver(localise).observe(document.body, { childList: true, subtree: true });
  localise();
})();
