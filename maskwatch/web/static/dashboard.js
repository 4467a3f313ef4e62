// The pages work without this file. It adds tooltips, applies filters as they change, and fetches a slow trend.
"use strict";

function addTooltip(chart) {
  const tips = JSON.parse(chart.dataset.tips);
  const [area, box, cursor] = [".plot", ".tip", ".cursor"].map((name) => chart.querySelector(name));
  let shown = tips.length - 1;

  function show(index) {
    shown = Math.max(0, Math.min(tips.length - 1, index));
    const { x, text } = tips[shown];
    box.replaceChildren(...text.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
    box.hidden = cursor.hidden = false;
    cursor.style.left = `${x}%`;
    const at = (x / 100) * area.clientWidth;
    box.style.left = `${Math.max(-40, x > 50 ? at - box.offsetWidth - 12 : Math.min(at + 12, area.clientWidth - box.offsetWidth))}px`;
  }

  function follow(event) {
    const { left, width } = area.getBoundingClientRect();
    const distances = tips.map((tip) => Math.abs(tip.x - (100 * (event.clientX - left)) / width));
    show(distances.indexOf(Math.min(...distances)));
  }

  const hide = () => (box.hidden = cursor.hidden = true);
  chart.addEventListener("pointermove", follow);
  chart.addEventListener("pointerdown", follow);
  chart.addEventListener("mouseleave", hide);
  chart.addEventListener("blur", hide);
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) show(shown + step);
  });
}

async function fetchTrend(panel) {
  try {
    const answer = await fetch(panel.dataset.pending);
    panel.innerHTML = await answer.text();
    panel.querySelectorAll(".chart").forEach(addTooltip);
  } catch {
    panel.textContent = "The dashboard did not answer. Reload the page to try again.";
  }
  delete panel.dataset.pending;
}

document.querySelectorAll(".chart").forEach(addTooltip);
document.querySelectorAll("[data-pending]").forEach(fetchTrend);
document.querySelectorAll("form select").forEach((list) => list.addEventListener("change", () => list.form.submit()));
