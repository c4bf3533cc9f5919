// Makes a textarea fit for code: it numbers the lines, marks one of them, and indents by the keyboard.
"use strict";

class CodeArea {
  #escaped = true; // Until its user does something in it, or after Escape, Tab moves the focus on as usual.
  #marked = 0;

  constructor(area, gutter) {
    this.area = area;
    this.gutter = gutter;
    this.step = /^\t/m.test(area.value) ? "\t" : /^ {2}\S/m.test(area.value) && !/\.py$/.test(area.dataset.file) ? "  " : "    ";
    area.addEventListener("keydown", (event) => this.#onKey(event));
    area.addEventListener("pointerdown", () => (this.#escaped = false));
    area.addEventListener("blur", () => (this.#escaped = true));
    area.addEventListener("input", () => this.number());
    area.addEventListener("scroll", () => this.#follow());
    // A phone's keyboard sends no key for Enter, but every keyboard sends this.
    area.addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && this.#newLine(event));
    this.number();
  }

  number() {
    const count = this.area.value.split("\n").length;
    while (this.gutter.children.length > count) this.gutter.lastChild.remove();
    while (this.gutter.children.length < count) {
      this.gutter.appendChild(document.createElement("div")).textContent = this.gutter.children.length;
    }
    this.#follow();
  }

  /** Mark a line, counted from 1. With 0, none is marked. */
  mark(line) {
    this.gutter.children[this.#marked - 1]?.classList.remove("failing");
    this.gutter.children[(this.#marked = line) - 1]?.classList.add("failing");
    this.area.setAttribute("aria-invalid", line > 0);
    if (line) this.area.scrollTop = this.gutter.children[line - 1].offsetTop - this.area.clientHeight / 2;
  }

  goToMark() {
    const lines = this.area.value.split("\n");
    const start = lines.slice(0, this.#marked - 1).join("\n").length + (this.#marked > 1);
    const at = start + lines[this.#marked - 1].search(/\S|$/);
    this.area.focus();
    this.area.setSelectionRange(at, at);
    this.#escaped = false;
  }

  /** Shift the selected lines in, or out. */
  shift(inwards) {
    const { value, selectionStart: from, selectionEnd: to } = this.area;
    const start = from && value.lastIndexOf("\n", from - 1) + 1;
    const end = (value + "\n").indexOf("\n", to > from && value[to - 1] === "\n" ? to - 1 : to);
    const before = value.slice(start, end);
    const after = inwards ? before.replace(/^/gm, this.step) : before.replace(new RegExp(`^(\t| {1,${this.step.length}})`, "gm"), "");
    this.area.focus();
    if (after === before) return;
    this.area.setSelectionRange(start, end);
    this.type(after);
    const caret = Math.max(start, to + after.length - before.length);
    this.area.setSelectionRange(from === to ? caret : start, from === to ? caret : start + after.length);
  }

  /** Type over the selection. No other way of changing a textarea can be undone with Ctrl+Z. */
  type(text) {
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  #onKey(event) {
    if (event.key === "Tab" && !this.#escaped && !event.ctrlKey && !event.altKey && !event.metaKey) {
      event.preventDefault();
      this.shift(!event.shiftKey);
    } else if (!["Tab", "Shift"].includes(event.key)) {
      this.#escaped = event.key === "Escape";
    }
  }

  #newLine(event) {
    const line = this.area.value.slice(0, this.area.selectionStart).split("\n").pop();
    const indent = line.match(/^[ \t]*/)[0] + (/[:{]\s*$/.test(line) ? this.step : "");
    if (!indent) return;
    event.preventDefault();
    this.type("\n" + indent);
  }

  #follow() {
    this.gutter.scrollTop = this.area.scrollTop;
  }
}
