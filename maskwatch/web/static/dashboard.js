// The pages work without scripts. This one fetches slow panels, and keeps the elements marked `data-live` up to date.
import { addTooltip } from "./charts.js";
import { addCopyButton, applyAsChosen } from "./controls.js";

async function fetchPanel(panel) {
  try {
    // The origin leaves out a login that was typed into the address, which fetch would refuse.
    const answer = await fetch(location.origin + panel.dataset.pending);
    if (!answer.ok) throw new Error(answer.statusText);
    const fresh = panel.cloneNode();
    fresh.innerHTML = await answer.text();
    delete fresh.dataset.pending;
    if (panel.isConnected) replaceKeepingFocus(panel, fresh);
  } catch {
    panel.querySelector(".waiting")?.replaceChildren("The dashboard did not answer. Reload the page to try again.");
    delete panel.dataset.pending;
  }
}

function explainIfMissing(image) {
  const line = Object.assign(document.createElement("p"), { className: "notice", textContent: image.dataset.ifMissing });
  image.decode().catch(() => image.parentElement.replaceWith(line));
}

function enhance(root) {
  root.querySelectorAll(".chart").forEach(addTooltip);
  root.querySelectorAll("[data-if-missing]").forEach(explainIfMissing);
  root.querySelectorAll("pre").forEach(addCopyButton);
}

const REFRESH_SECONDS = 30;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";
const liveParts = (page) => new Map([...page.querySelectorAll("[data-live]")].map((part) => [part.id, part]));

function replaceKeepingFocus(old, fresh) {
  const identity = (element) => element.id || (element.getAttribute("href") ?? element.className);
  const focused = old.contains(document.activeElement) && document.activeElement;
  const opened = [...old.querySelectorAll("details[open]")].map((each) => [each.id, each.lastElementChild.scrollTop]);
  old.replaceWith(fresh);
  for (const [id, scrollTop] of opened) {
    const details = document.getElementById(id);
    details?.toggleAttribute("open", true);
    details?.lastElementChild.scrollTo({ top: scrollTop });
  }
  if (focused) {
    [...fresh.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === identity(focused))?.focus({ preventScroll: true });
  }
  enhance(fresh);
  if (fresh.dataset.pending) fetchPanel(fresh);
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
document.querySelectorAll("[data-pending]").forEach(fetchPanel);
document.querySelectorAll("form").forEach(applyAsChosen);
