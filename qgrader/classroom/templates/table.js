const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isNumber = header.classList.contains("number");
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";

  const compare = isNumber ? (a, b) => parseFloat(a) - parseFloat(b) : collator.compare;
  const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].textContent, row]);
  // Empty cells go last either way.
  rows.sort(([a], [b]) => (a && b ? direction * compare(a, b) : !a - !b));
  body.replaceChildren();
  body.append(...rows.map(([, row]) => row));
}

for (const header of document.querySelectorAll(".sortable thead th")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.onclick = () => sortBy(header);
  header.append(button);
}

const controls = document.querySelector("#students .controls");
const [search, tally] = controls.children;
const students = [...document.querySelectorAll("#students tbody tr")].map((row) => [
  [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase(),
  row,
]);

function filter() {
  const wanted = search.value.trim().toLowerCase();
  for (const [text, row] of students) row.hidden = !text.includes(wanted);
  tally.textContent = wanted && `${students.filter(([, row]) => !row.hidden).length} of ${students.length}`;
}

controls.hidden = false;
search.oninput = filter;
for (const link of document.querySelectorAll("[data-filter]")) {
  link.onclick = () => {
    search.value = link.dataset.filter;
    filter();
  };
}
