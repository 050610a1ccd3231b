// The page is complete without this script, which adds the buttons that need one.
"use strict";

for (const button of document.querySelectorAll(".save")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const svg = new XMLSerializer().serializeToString(button.parentElement.querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = button.dataset.file;
    link.click();
  });
}

const pickers = document.querySelectorAll(".picker");

function showHost(wanted) {
  for (const picker of pickers) {
    const buttons = [...picker.children];
    // A section that has nothing on this host stays as it is.
    if (!buttons.some((button) => button.dataset.pick === wanted)) continue;
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.pick === wanted);
    for (const part of picker.parentElement.querySelectorAll("[data-host]")) {
      part.hidden = wanted !== "all" && part.dataset.host !== wanted;
    }
  }
}

for (const picker of [...pickers].reverse()) {
  picker.hidden = false;
  showHost(picker.firstElementChild.dataset.pick);
  picker.addEventListener("click", ({ target }) => {
    if (!target.dataset.pick) return;
    // Sections above change their height, which must not move the button from under the pointer.
    const top = picker.getBoundingClientRect().top;
    showHost(target.dataset.pick);
    scrollBy(0, picker.getBoundingClientRect().top - top);
  });
}

for (const link of document.querySelectorAll("[data-show]")) {
  link.addEventListener("click", () => showHost(link.dataset.show));
}
