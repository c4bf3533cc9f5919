// A visitor's own tiles, as buttons that can be tapped, dragged to the table or reached by keyboard.
"use strict";

/**
 * @param {Pair} tile
 * @param {{onTap: () => void, onLift: () => void, onDrop: (target: Element | null) => void} | null} handlers
 *   A tile that can't be played has none.
 */
function tileButton(tile, handlers) {
  const picture = shape("svg", { viewBox: "0 0 1 2", "aria-hidden": "true" });
  picture.append(drawTile({ tile, x: 0.5, y: 1, angle: 90 }, false));
  const button = element("button", { ariaLabel: tile.join("-"), ariaDisabled: `${!handlers}` }, picture);
  if (handlers) makeMovable(button, handlers);
  return button;
}

function makeMovable(button, { onTap, onLift, onDrop }) {
  let from = null;
  let dragged = false;
  const putBack = () => {
    from = null;
    button.classList.remove("dragged");
    button.style.translate = "";
  };
  button.onpointerdown = (event) => {
    [from, dragged] = [event, false];
    button.setPointerCapture(event.pointerId);
  };
  button.onpointermove = ({ clientX, clientY }) => {
    if (!from) return;
    const [across, down] = [clientX - from.clientX, clientY - from.clientY];
    if (!dragged && Math.hypot(across, down) < 10) return;
    if (!dragged) onLift();
    dragged = true;
    button.classList.add("dragged");
    button.style.translate = `${across}px ${down}px`;
  };
  button.onpointerup = ({ clientX, clientY }) => {
    const target = document.elementFromPoint(clientX, clientY);
    putBack();
    if (dragged) onDrop(target);
  };
  button.onpointercancel = putBack;
  // A drag also ends in a click. One from the keyboard has no detail.
  button.onclick = ({ detail }) => (!dragged || !detail) && onTap();
}
