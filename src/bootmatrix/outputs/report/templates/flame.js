// Draws a differential flame graph from the tree that flames.py writes.
function setUpFlame(graph) {
  const root = JSON.parse(graph.dataset.frames);
  const [area, search, found] = [".frames", "input", "output"].map((part) => graph.querySelector(part));
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const matches = (name) => search.value && name.toLowerCase().includes(search.value.toLowerCase());
  let zoomed = [root];

  function add(path, left, size) {
    const [name, , before, after, change] = path.at(-1);
    const frame = document.createElement("button");
    frame.textContent = name;
    frame.title = `${name}: ${percent(before)} of the baseline's time before, and ${percent(after)} after`;
    frame.className = change > 0 ? "more" : change < 0 ? "less" : "";
    frame.classList.toggle("match", Boolean(matches(name)));
    Object.assign(frame.style, { left: percent(left), width: percent(size), top: `${20 * (path.length - 1)}px` });
    frame.addEventListener("click", () => {
      zoomed = path;
      draw();
      area.children[path.length - 1].focus({ preventScroll: true });
    });
    area.append(frame);
  }

  // Returns the number of rows in use.
  function addWithCallees(path, left, size) {
    add(path, left, size);
    const [, width, , , , callees] = path.at(-1);
    let rows = path.length;
    for (const callee of callees) {
      const share = (size * callee[1]) / width;
      rows = Math.max(rows, addWithCallees([...path, callee], left, share));
      left += share;
    }
    return rows;
  }

  function matched(frame, side) {
    return matches(frame[0]) ? frame[side] : frame[5].reduce((sum, callee) => sum + matched(callee, side), 0);
  }

  function draw() {
    area.replaceChildren();
    for (let depth = 1; depth < zoomed.length; depth++) add(zoomed.slice(0, depth), 0, 1);
    area.style.height = `${20 * addWithCallees(zoomed, 0, 1)}px`;
    found.value = search.value && `Matches: ${percent(matched(root, 2))} before, ${percent(matched(root, 3))} after.`;
  }

  graph.hidden = false;
  search.addEventListener("input", draw);
  // A large report has many graphs, and most are never opened.
  const folder = graph.closest("details");
  folder.addEventListener("toggle", draw);
  addEventListener("beforeprint", draw);
  if (folder.open) draw();
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".flame").forEach(setUpFlame));
