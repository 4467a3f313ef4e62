const byId = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("[data-answer]")];
const keys = new Map([["u", byId("undo")], ["backspace", byId("undo")]]);
buttons.forEach((button, at) => keys.set(button.getAttribute("aria-keyshortcuts"), button).set(`${at + 1}`, button));
const CORRECTIONS = {
  own: "From its own checks",
  earlier: "From earlier answers",
  matching: "From cameras like it",
  unknown: "From an old calibration",
  stale: "None: its labels are out of date",
  unfit: "None: most heads can’t be told",
};

let count, goal, head, pictures = new Map(), busy = false;

async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("maskwatch review does not answer, so nothing was saved just now. If it has stopped, start it again and open its new link.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await response.json()).detail : await response.text());
}

// Keys are ignored until the next head is on the screen, so that no answer is given to a head that nobody saw.
async function step(work) {
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    await show(await work());
    byId("problem").hidden = true;
  } catch (error) {
    Object.assign(byId("problem"), { textContent: error.message, hidden: false });
  }
  busy = false;
  document.body.removeAttribute("aria-busy");
}

async function show(progress) {
  goal ??= (Math.floor(progress.answered / count) + 1) * count;
  const asking = progress.heads.length > 0 && progress.answered < goal;
  head = null;
  await (asking ? showHead(progress.heads) : showResults(progress));
  byId("question").hidden = !asking;
  byId("results").hidden = asking;
  if (!asking) byId("heading").focus();
  byId("count").textContent = `${progress.answered} of ${goal}`;
  Object.assign(byId("progress"), { max: goal, value: progress.answered });
  const last = buttons.find((button) => button.dataset.answer === progress.last_answer);
  byId("said").textContent = last ? `Answer ${progress.answered}: ${last.lastElementChild.textContent}` : "";
  byId("undo").disabled = !last;
}

async function showHead(heads) {
  const load = (id) => Object.assign(new Image(), { src: `heads/${id}`, alt: "The head to judge, between four marks" });
  pictures = new Map(heads.map((id) => [id, pictures.get(id) ?? load(id)]));
  const picture = pictures.get(heads[0]);
  await picture.decode().catch(() => {
    pictures.clear();
    byId("picture").replaceChildren();
    throw new Error("The picture did not load. Press any answer to try again.");
  });
  byId("picture").replaceChildren(picture);
  head = heads[0];
}

async function showResults(progress) {
  const { rows, summary } = await call("results", {});
  const cameras = rows.filter((row) => row.camera !== null);
  byId("heading").textContent = progress.heads.length ? `${progress.answered} answers` : "No heads are left";
  byId("summary").textContent = summary;
  byId("cameras").replaceChildren(...(cameras.length === 1 ? cameras : [rows.at(-1), ...cameras]).flatMap(describe));
  byId("more").hidden = !progress.heads.length;
}

function describe(row) {
  if (!row) return [];
  const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });
  const percent = (share) => (share === null ? null : `${(100 * share).toFixed(1)}%`);
  const interval = `${percent(row.checked_low)} to ${percent(row.checked_high)}`;
  const facts = {
    "Answers": row.answers,
    "Model’s rate": percent(row.model_rate),
    "Checked rate": row.checked_rate === null ? null : `${percent(row.checked_rate)} (${interval})`,
    "Agreement": percent(row.agreement),
    "Worn wrongly": percent(row.worn_wrongly),
    "Can’t be told": percent(row.cant_tell),
    "Cohen’s kappa": row.kappa === null ? null : `${row.kappa.toFixed(2)}, on ${row.answered_twice} heads`,
    "Correction": row.camera === null ? null : (CORRECTIONS[row.correction] ?? "None yet: too few checks"),
  };
  const list = element("dl");
  for (const [name, value] of Object.entries(facts)) {
    if (value !== null) list.append(element("dt", name), element("dd", value));
  }
  return [element("h3", row.camera ?? "All checks"), list];
}

for (const button of buttons) {
  const { answer } = button.dataset;
  button.addEventListener("click", () => step(() => (head ? call(`heads/${head}`, { answer }) : call("progress"))));
}
byId("undo").addEventListener("click", () => step(() => call("undo", {})));
byId("more").addEventListener("click", () => step(() => {
  goal = null;
  return call("progress");
}));
document.addEventListener("keydown", (event) => {
  const button = keys.get(event.key.toLowerCase());
  // A key that is held down repeats, and would answer heads unseen.
  if (!button || event.repeat || event.ctrlKey || event.metaKey || event.altKey || button.closest("[hidden]")) return;
  event.preventDefault();
  button.click();
});

step(async () => {
  const settings = await call("settings");
  count = settings.count;
  byId("reviewer").textContent = `as ${settings.reviewer}`;
  return call("progress");
});
