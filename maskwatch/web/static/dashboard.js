// The pages work without this file. It adds tooltips, applies filters as they change, fetches a slow trend, and keeps
// the elements that are marked `data-live` up to date.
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

function explainIfMissing(image) {
  const line = Object.assign(document.createElement("p"), { className: "notice", textContent: image.dataset.ifMissing });
  image.decode().catch(() => image.parentElement.replaceWith(line));
}

function enhance(root) {
  root.querySelectorAll(".chart").forEach(addTooltip);
  root.querySelectorAll("[data-if-missing]").forEach(explainIfMissing);
}

const REFRESH_SECONDS = 30;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const liveParts = (page) => new Map([...page.querySelectorAll("[data-live]")].map((part) => [part.id, part]));

function replaceKeepingFocus(old, fresh) {
  const identity = (element) => element.getAttribute("href") ?? element.className;
  const focused = old.contains(document.activeElement) && document.activeElement;
  old.replaceWith(fresh);
  if (focused) {
    [...fresh.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === identity(focused))?.focus({ preventScroll: true });
  }
  enhance(fresh);
  fresh.dispatchEvent(new Event("live-update", { bubbles: true }));
}

function keepUpToDate() {
  // Scripts change the page, so a new version is compared with what the server last sent.
  const sent = new Map([...liveParts(document)].map(([id, part]) => [id, part.outerHTML]));
  const [notice, choice] = ["stale", "keep-live"].map((id) => document.getElementById(id));
  let updatedAt = new Date();

  async function refresh() {
    if (document.hidden || !choice.control.checked) return;
    let parts;
    try {
      // The origin leaves out a login that was typed into the address, which fetch would refuse.
      const address = location.origin + location.pathname + location.search;
      const answer = await fetch(address, { signal: AbortSignal.timeout(900 * REFRESH_SECONDS) });
      if (!answer.ok) throw new Error(`the dashboard answers with error ${answer.status}`);
      parts = liveParts(new DOMParser().parseFromString(await answer.text(), "text/html"));
    } catch (error) {
      const cause = error.name === "Error" ? error.message : "the dashboard does not answer";
      const text = `This page is out of date: ${cause}. It was last updated at ${updatedAt.toLocaleString()}.`;
      if (notice.textContent !== text) Object.assign(notice, { className: "notice", textContent: text });
      return;
    }
    // The page has other parts now, as when a study gets its first camera.
    if (String([...parts.keys()]) !== String([...sent.keys()])) return location.reload();
    for (const [id, fresh] of parts) {
      if (sent.get(id) === fresh.outerHTML) continue;
      sent.set(id, fresh.outerHTML);
      replaceKeepingFocus(document.getElementById(id), fresh);
    }
    updatedAt = new Date();
    Object.assign(notice, { className: "", textContent: "" });
  }

  if (!sent.size) return;
  choice.hidden = false;
  setInterval(refresh, 1000 * REFRESH_SECONDS);
  choice.addEventListener("change", refresh);
  document.addEventListener("visibilitychange", refresh);
}

keepUpToDate();
enhance(document);
document.querySelectorAll("[data-pending]").forEach(fetchTrend);
document.querySelectorAll("form select").forEach((list) => list.addEventListener("change", () => list.form.submit()));
