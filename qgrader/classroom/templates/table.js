// Laying out thousands of rows takes seconds, so the screen has this many until asked (see class.css).
const FIRST_ROWS = 400;
// Letters that no decomposition turns into plain ones.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };
const SPELLED_OUT = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe" };

const section = document.querySelector("#students");
const [search, show, body, tally, more] = ["input", "select", "tbody", "#tally", "#more"].map((part) => section.querySelector(part));
const headers = [...section.querySelectorAll("thead th")];
const collator = new Intl.Collator(undefined, { numeric: true });
const students = [...body.rows].map((row) => ({ row, labels: row.dataset.labels.split(" ") }));

const respelled = (text, letters) => text.toLowerCase().replace(/[^\0-\x7f]/g, (letter) => letters[letter] ?? letter);
const wordsOf = (text) =>
  respelled(text.normalize("NFKD").replace(/[\p{M}'’]/gu, ""), PLAIN).match(/[\p{L}\p{N}]+/gu) ?? [];

function learnNames(student) {
  const [name, id] = student.row.cells;
  const written = name.firstChild.textContent.normalize();
  const spellings = [wordsOf(written), wordsOf(respelled(written, SPELLED_OUT))];
  student.words = [...spellings.flat(), ...wordsOf(`${name.textContent} ${id.textContent}`)];
  // Run together from any word on: "annemarie", or Canvas's "surnamename".
  student.runs = [...spellings, wordsOf(id.textContent)].flatMap((words) =>
    words.map((_, first) => [...words.slice(first), ...words.slice(0, first)].join("")));
}

function matching(typed) {
  let found = students;
  for (const word of wordsOf(typed)) {
    if (!students[0]?.words) students.forEach(learnNames);
    // A whole number that somebody has is meant as it stands: 12 is not 112.
    const exactly = /^\d+$/.test(word) ? found.filter(({ words }) => words.includes(word)) : [];
    found = exactly.length ? exactly : found.filter(({ words, runs }) =>
      words.some((own) => own.includes(word)) || runs.some((run) => run.startsWith(word)));
  }
  return found;
}

function sorted(rows, header, direction) {
  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => [row.cells[header.cellIndex].textContent, row]);
  // Empty cells go last either way.
  keyed.sort(([a], [b]) => (a && b ? direction * compare(a, b) : !a - !b));
  return keyed.map(([, row]) => row);
}

// The view lives in the address, so that Back, a reload and a bookmark all keep it.
// A student's page cannot know it, and links to "?back" for the last one.
function lastView(view) {
  try {
    if (view) sessionStorage.setItem(location.pathname, view);
    return sessionStorage.getItem(location.pathname) ?? "";
  } catch {
    return "";
  }
}
const view = new URLSearchParams(location.search === "?back" ? lastView() : location.search);

function update(changes) {
  for (const [key, value] of Object.entries(changes)) value ? view.set(key, value) : view.delete(key);
  const header = headers.find((one) => one.dataset.sort === view.get("sort"));
  const order = view.has("down") ? "descending" : "ascending";
  for (const one of headers) one === header ? one.setAttribute("aria-sort", order) : one.removeAttribute("aria-sort");

  let rows = matching(search.value).filter(({ labels }) => !show.value || labels.includes(show.value)).map(({ row }) => row);
  if (header) rows = sorted(rows, header, view.has("down") ? -1 : 1);
  const shown = [...body.rows];
  if (rows.length !== shown.length || rows.some((row, place) => row !== shown[place])) body.replaceChildren(...rows);
  body.classList.toggle("whole", view.has("all"));
  more.hidden = view.has("all") || rows.length <= FIRST_ROWS;
  more.textContent = `Show the other ${(rows.length - FIRST_ROWS).toLocaleString("en")}`;
  tally.textContent = [
    `${rows.length.toLocaleString("en")} of ${students.length.toLocaleString("en")}`,
    show.value && show.selectedOptions[0].text,
    search.value.trim() && `“${search.value.trim()}”`,
    header && `by ${header.textContent.toLowerCase()}, ${order}`,
  ].filter(Boolean).join(" · ");

  lastView(view);
  history.replaceState(null, "", `?${view}${location.hash}`);
}

for (const header of headers) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.onclick = () => update({ sort: header.dataset.sort, down: header.getAttribute("aria-sort") === "ascending" && 1 });
  header.append(button);
}
search.value = view.get("find") ?? "";
show.value = view.get("show") ?? "";
// An old address may name a finding that nobody has any more.
if (show.selectedIndex < 0) show.value = "";
search.oninput = () => update({ find: search.value });
show.onchange = () => update({ show: show.value });
more.onclick = () => {
  update({ all: 1 });
  body.rows[FIRST_ROWS].querySelector("a")?.focus();
};
section.querySelector(".filters").hidden = false;
update({});
