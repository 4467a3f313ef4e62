// A chart's tooltip. It reads out the rows of the chart's table, by pointer or by keyboard.

export function addTooltip(chart) {
  const table = chart.closest("figure").querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  const [area, box, cursor] = [".plot", ".tip", ".cursor"].map((name) => chart.querySelector(name));
  let shown = rows.length - 1;

  function show(index) {
    index = Math.max(0, Math.min(rows.length - 1, index));
    if (index === shown && !cursor.hidden) return;
    shown = index;
    const lines = [...rows[shown].cells].map((cell, column) => {
      const text = [...cell.childNodes].map((part) => part.textContent.trim()).join(", ");
      return Object.assign(document.createElement("div"), { textContent: column ? `${names[column]}: ${text}` : text });
    });
    box.replaceChildren(...lines);
    cursor.hidden = false;
    const x = Number(rows[shown].dataset.x);
    cursor.style.left = `${x}%`;
    const at = (x / 100) * area.clientWidth;
    box.style.left = `${Math.max(-40, x > 50 ? at - box.offsetWidth - 12 : Math.min(at + 12, area.clientWidth - box.offsetWidth))}px`;
  }

  function follow(event) {
    const { left, width } = area.getBoundingClientRect();
    const distances = rows.map((row) => Math.abs(row.dataset.x - (100 * (event.clientX - left)) / width));
    show(distances.indexOf(Math.min(...distances)));
  }

  function hide() {
    box.replaceChildren();
    cursor.hidden = true;
  }

  chart.addEventListener("pointermove", follow);
  chart.addEventListener("pointerdown", follow);
  chart.addEventListener("mouseleave", hide);
  chart.addEventListener("focus", () => show(shown));
  chart.addEventListener("blur", hide);
  chart.addEventListener("dismiss", hide);
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -7, PageDown: 7, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(shown + step);
  });
}

// A tooltip under the pointer belongs to a chart that may not have the focus.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelectorAll(".chart").forEach((chart) => chart.dispatchEvent(new Event("dismiss")));
});
