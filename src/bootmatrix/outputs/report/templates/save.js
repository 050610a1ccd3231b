// Saves a chart as one SVG file that stands alone: its titles, its pictures and its section's key.
function chartAsSvg(figure) {
  const [PADDING, GAP, WIDEST, NARROWEST] = [16, 20, 1100, 620];
  const make = (name, attributes = {}, textContent = "") => {
    const element = Object.assign(document.createElementNS("http://www.w3.org/2000/svg", name), { textContent });
    for (const attribute of Object.entries(attributes)) element.setAttribute(...attribute);
    return element;
  };
  const font = getComputedStyle(figure.querySelector("svg")).fontFamily;
  const ruler = document.createElement("canvas").getContext("2d");
  const [title, subtitle] = [...figure.querySelector("figcaption").children].map((part) => part.textContent);
  const root = make("svg", { "font-family": font });
  root.append(make("title", {}, title), make("rect", { width: "100%", height: "100%", fill: "{{ palette.PAPER.light }}" }));
  let [right, bottom] = [0, PADDING];

  function addLine(words, size, weight, fill) {
    ruler.font = `${weight} ${size}px ${font}`;
    right = Math.max(right, PADDING + ruler.measureText(words).width);
    root.append(make("text", { x: PADDING, y: bottom + size, "font-size": size, "font-weight": weight, fill }, words));
    bottom += size + 8;
  }

  function addPictures(pictures, most, gap) {
    let [x, y] = [PADDING, bottom];
    for (const picture of pictures) {
      const { width, height } = picture.viewBox.baseVal;
      if (x > PADDING && x + width > most) [x, y] = [PADDING, bottom];
      const copy = root.appendChild(picture.cloneNode(true));
      copy.removeAttribute("style");
      copy.setAttribute("x", x);
      copy.setAttribute("y", y);
      [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height + gap)];
      x += width + GAP;
    }
  }

  addLine(title, 15, "bold", "{{ palette.INK.light }}");
  addLine(`${subtitle} · ${document.querySelector("h1").textContent}`, 12, "normal", "{{ palette.MUTED.light }}");
  bottom += 6;
  addPictures(figure.querySelectorAll("svg"), WIDEST, GAP);
  for (const group of figure.closest("section").querySelector(".key").children) {
    addPictures(group.children, Math.max(right, NARROWEST), 4);
  }
  root.setAttribute("width", Math.ceil(right + PADDING));
  root.setAttribute("height", bottom + PADDING);
  return new XMLSerializer().serializeToString(root);
}

addEventListener("DOMContentLoaded", () => {
  for (const button of document.querySelectorAll(".save")) {
    button.hidden = false;
    button.addEventListener("click", () => {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([chartAsSvg(button.closest("figure"))], { type: "image/svg+xml" }));
      link.download = button.dataset.file;
      link.click();
    });
  }
});
