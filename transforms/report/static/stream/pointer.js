// A mouse, pen or finger on the chart. The frame keeps the pointer, so a drag may end anywhere.

const DRAG_PIXELS = 8;

/** `on.choose` gets a period and any pin pressed, `on.zoom` two periods, and `on.hover` a period or nothing. */
function followPointer(frame, chartNow, on) {
  let press;
  let shade;
  const draggedTo = (event) => [press.x, event.clientX].map(chartNow().periodAt).sort((a, b) => a - b);
  const release = () => {
    shade?.remove();
    press = undefined;
  };
  frame.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    press = { x: event.clientX, pin: event.target.closest("[data-topic]") };
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse") on.hover(chartNow().periodAt(event.clientX));
    if (!press || !(press.isDrag ||= Math.abs(event.clientX - press.x) >= DRAG_PIXELS)) return;
    shade?.remove();
    chartNow().svg.append((shade = chartNow().shade("dragged", ...draggedTo(event))));
  });
  frame.addEventListener("pointerup", (event) => {
    if (!press) return;
    const [{ isDrag, pin }, periods] = [press, draggedTo(event)];
    release();
    if (isDrag) on.zoom(...periods);
    else on.choose(chartNow().periodAt(event.clientX), pin);
  });
  frame.addEventListener("pointercancel", release);
  frame.addEventListener("pointerleave", () => on.hover());
}
