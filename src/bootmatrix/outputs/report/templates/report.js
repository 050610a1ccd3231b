// The page is complete without its scripts, which add the choice of a host, tips on touch and saving.
"use strict";

// Set before the body is read, so that a browser never lays out hundreds of hosts.
document.documentElement.classList.add("scripted");

// The address says what is shown: #SECTION/HOST. So links, bookmarks and the back button all agree.
function setUpLinks() {
  const nav = document.querySelector("nav");
  const menu = document.querySelector("#host");
  const firstHost = menu?.querySelector("[selected]").value;

  function showHost(host) {
    if (![...menu.options].some((option) => option.value === host)) host = firstHost;
    menu.value = host;
    for (const part of document.querySelectorAll("[data-host]")) {
      part.classList.toggle("shown", host === "*" || part.dataset.host === host);
    }
    for (const link of nav.querySelectorAll("a")) {
      const section = link.hash.split("/")[0];
      if (document.querySelector(`${section} [data-host]`)) link.hash = `${section}/${host}`;
    }
  }

  function follow() {
    const [section, host] = location.hash.slice(1).split("/");
    if (menu) showHost(section ? (host ?? history.state ?? menu.value) : firstHost);
    if (!section) return;
    // An address without a host keeps the present one, which a later return here has to find again.
    if (menu && !host) history.replaceState(menu.value, "");
    const part = host && document.getElementById(`${section}/${host}`);
    // Where only this host is shown, its section's heading and key belong in view too.
    const target = part && !(menu && part.dataset.host) ? part : document.getElementById(section);
    const folder = target?.closest("details");
    if (folder) folder.open = true;
    document.documentElement.style.scrollPaddingTop = `${Math.max(nav.offsetHeight, 16) + 8}px`;
    target?.scrollIntoView();
  }

  menu?.addEventListener("change", () => {
    const inView = [...document.querySelectorAll("section")].find((one) => one.getBoundingClientRect().bottom > 200);
    const section = inView?.querySelector("[data-host]") ? inView : document.querySelector("section:has([data-host])");
    location.hash = `${section?.id ?? "answer"}/${menu.value}`;
  });
  addEventListener("hashchange", follow);
  if (menu) menu.hidden = false;
  follow();
}

// A finger cannot point, so a tap shows a mark's tooltip.
function setUpTips() {
  const tip = document.querySelector("#tip");
  document.addEventListener("pointerup", ({ target }) => {
    tip.value = target.closest("svg :has(> title)")?.querySelector("title").textContent ?? "";
    tip.hidden = !tip.value;
  });
}

function setUpPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = document.querySelectorAll("details:not([open])");
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of folded) details.open = false;
  });
}

for (const setUp of [setUpLinks, setUpTips, setUpPrinting]) addEventListener("DOMContentLoaded", setUp);
