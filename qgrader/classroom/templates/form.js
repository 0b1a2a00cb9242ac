const cases = [...document.querySelectorAll(".case")];
const [save, count, run] = ["#save", "#count", "#run"].map((part) => document.querySelector(part));
// `submission` starts with the work's fingerprint, and goes on to its result.
const keyOf = ({ dataset }) => `${dataset.id}/${dataset.submission.split("/")[0]}`;
const typedIn = (one) => [...one.querySelectorAll("input:not([type=radio]), textarea")];
const chosenIn = (one) => one.querySelector(":checked")?.value ?? "{}";

// The cells of one case. A choice's value is its cells, or the name of the field beside it.
function cellsOf(one) {
  const chosen = chosenIn(one);
  const cells = chosen.startsWith("{") ? JSON.parse(chosen) : {};
  for (const field of typedIn(one)) {
    if (counts(field, chosen) && field.value.trim()) cells[field.name] = field.value.trim();
  }
  return cells;
}

function counts(field, chosen) {
  return !field.closest(".own") || field.name === chosen;
}

// Drafts outlive a look at a student's file, and a new run. A browser that refuses to store them loses only that.
let drafts = {};

function store() {
  try {
    localStorage.setItem(location.pathname, JSON.stringify(drafts));
  } catch {}
}

function recall() {
  let stored = drafts;
  try {
    stored = JSON.parse(localStorage.getItem(location.pathname)) ?? {};
  } catch {}
  drafts = {};
  for (const one of cases.filter((one) => keyOf(one) in stored)) {
    const { submission, chosen, typed } = stored[keyOf(one)];
    // A choice was for the result then in sight. A placeholder that has changed means the field was applied.
    const wanted = submission === one.dataset.submission ? chosen : "{}";
    for (const radio of one.querySelectorAll("[type=radio]")) if (radio.value === wanted) radio.checked = true;
    for (const field of typedIn(one)) {
      const [value, before] = typed[field.name] ?? [];
      field.value = before === field.placeholder ? value : "";
    }
    take(one);
  }
}

function take(one) {
  one.classList.toggle("filled", Object.keys(cellsOf(one)).length > 0);
  const typed = Object.fromEntries(typedIn(one).map((field) => [field.name, [field.value, field.placeholder]]));
  drafts[keyOf(one)] = { submission: one.dataset.submission, chosen: chosenIn(one), typed };
}

const filled = () => cases.filter((one) => one.classList.contains("filled"));

function tell(news = "") {
  count.textContent = news || `${filled().length} of ${cases.length} filled in`;
}

function firstFault() {
  for (const one of cases.filter((one) => keyOf(one) in drafts)) {
    const chosen = chosenIn(one);
    for (const field of typedIn(one).filter((field) => counts(field, chosen))) {
      field.required = Boolean(field.closest(".own"));
      if (!field.validity.valid) return field;
    }
  }
}

// A spreadsheet takes a leading apostrophe to mean text, and qgrade drops it.
function quoted(cell) {
  const text = /^[=+\-@]/.test(cell) && isNaN(cell) ? `'${cell}` : cell;
  return `"${text.replaceAll('"', '""')}"`;
}

function saveFile() {
  const fault = firstFault();
  if (fault) {
    fault.scrollIntoView({ block: "center" });
    fault.reportValidity();
    return tell(`Not saved. ${fault.closest(".case").querySelector("h2").innerText}: ${fault.validationMessage}`);
  }
  const rows = filled().map((one) => ({ id: one.dataset.id, ...cellsOf(one), submission: one.dataset.submission }));
  if (!rows.length) return tell("Nothing is filled in yet.");
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((column) => column !== "submission").concat("submission");
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ""))];
  const text = lines.map((line) => `${line.map(quoted).join(",")}\r\n`).join("");

  // A name of its own, so that the browser does not change it and the command holds.
  const now = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const name = `decisions-${now.toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "")}.csv`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  link.download = name;
  link.click();

  const command = run.querySelector("pre");
  command.textContent = `${command.dataset.command} --overrides ~/Downloads/${name}`;
  run.hidden = false;
  tell(`Saved ${rows.length} of ${cases.length} as ${name}`);
}

function changed() {
  run.hidden = true;
  tell();
}

recall();
store();
if (cases.length) {
  tell();
  save.onclick = saveFile;
  document.addEventListener("input", ({ target }) => {
    const radio = target.closest(".own")?.querySelector("[type=radio]");
    if (radio) radio.checked = true;
    take(target.closest(".case"));
    store();
    changed();
  });
  // The same page in another tab.
  addEventListener("storage", ({ key }) => {
    if (key !== location.pathname) return;
    recall();
    changed();
  });
}
