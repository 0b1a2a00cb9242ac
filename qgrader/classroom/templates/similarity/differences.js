// Puts like lines of a passage beside each other, and marks the words that differ.
const WORD = /[\p{L}\p{N}_]+|\s+|[^]/gu;
const MOST_COMPARISONS = 1e7;

// The pairs of places with the highest total score that keep both lists in order.
function align(rows, columns, score) {
  if (rows * columns > MOST_COMPARISONS) return [];
  const best = Array.from({ length: rows + 1 }, () => new Uint32Array(columns + 1));
  for (let i = rows - 1; i >= 0; i--)
    for (let j = columns - 1; j >= 0; j--)
      best[i][j] = Math.max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + score(i, j));
  const pairs = [];
  for (let i = 0, j = 0; i < rows && j < columns; ) {
    const gain = score(i, j);
    if (gain && best[i][j] === best[i + 1][j + 1] + gain) pairs.push([i++, j++]);
    else if (best[i][j] === best[i + 1][j]) i++;
    else j++;
  }
  return pairs;
}

function readLines(cell) {
  return cell.textContent.split("\n").map((text, place) => {
    const pieces = text.match(WORD) ?? [];
    // A line's shape is its code with every name the same, so that renamed lines still meet.
    const shape = text.replace(/(#|\/\/).*/, "").replace(/[\p{L}\p{N}_]+/gu, "x").replace(/\s/g, "");
    const words = pieces.filter(piece => piece.trim());
    return { number: Number(cell.dataset.line) + place, pieces, words, shape, bare: words.join(" ") };
  });
}

// Rows of a left and a right line. Either may be missing.
function sideBySide(left, right) {
  const likeness = (a, b) => (a.bare === b.bare ? (a.bare ? 4 : 1) : a.shape && a.shape === b.shape ? 3 : 0);
  const anchors = align(left.length, right.length, (i, j) => likeness(left[i], right[j]));
  const rows = [];
  let i = 0, j = 0;
  for (const [nextI, nextJ] of [...anchors, [left.length, right.length]]) {
    while (i < nextI || j < nextJ) rows.push([i < nextI ? left[i++] : null, j < nextJ ? right[j++] : null]);
    if (i < left.length) rows.push([left[i++], right[j++]]);
  }
  return rows;
}

function fill(cell, line, shared) {
  cell.dataset.line = line.number;
  let place = 0, mark = null, space = "";
  for (const piece of line.pieces) {
    if (!piece.trim()) {
      space = piece;
      continue;
    }
    if (shared.has(place++)) mark = null;
    else if (!mark) {
      cell.append(space, (mark = document.createElement("mark")));
      space = "";
    }
    (mark ?? cell).append(space + piece);
    space = "";
  }
  cell.normalize();
}

for (const body of document.querySelectorAll(".passage tbody")) {
  const [left, right] = [...body.rows[0].cells].map(readLines);
  const rows = sideBySide(left, right).map(([a, b]) => {
    const shared = a && b ? align(a.words.length, b.words.length, (i, j) => +(a.words[i] === b.words[j])) : [];
    const row = document.createElement("tr");
    row.classList.toggle("same", a?.bare === b?.bare);
    [a, b].forEach((line, side) => {
      const cell = row.insertCell();
      cell.dataset.side = "AB"[side];
      if (line) fill(cell, line, new Set(shared.map(places => places[side])));
    });
    return row;
  });
  body.replaceChildren();
  rows.forEach(row => body.append(row));
}
