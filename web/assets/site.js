// Every page works without this. It adds results as one types, a sync's progress, copy buttons and keys.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);

function reveal() {
  for (const element of document.querySelectorAll("[data-copy], [data-all]")) element.hidden = false;
}

// load replaces #live with that of another page. A later call cancels an earlier one.
let loading;
async function load(address) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const response = await fetch(address, { signal, headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const next = $("#live", page);
  if (!next) throw new Error(`${address} answered ${response.status}`);
  const focused = document.activeElement.id;
  const filtersShown = $("#show-filters")?.checked;
  $("#live").replaceChildren(...next.childNodes);
  if (filtersShown) $("#show-filters")?.click();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  document.title = page.title;
  reveal();
}

function searchAsTyped(form) {
  let pause;
  async function search() {
    clearTimeout(pause);
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
    const address = `${form.action}?${query}`;
    $(".hero").classList.add("compact");
    $("#live").setAttribute("aria-busy", "true");
    try {
      await load(address);
    } catch (error) {
      if (error.name !== "AbortError") location.assign(address); // the page there says what is wrong
      return;
    }
    $("#live").removeAttribute("aria-busy");
    $("#announce").textContent = $("#total")?.textContent ?? "";
    history[location.search ? "replaceState" : "pushState"](null, "", address);
  }
  form.q.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, 120);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  document.addEventListener("change", (event) => event.target.id === "sort" && search());
  addEventListener("popstate", () => location.hash || location.reload());
}

// The server answers when the sync has moved on.
async function followSync() {
  for (let waiting; (waiting = $("[data-next]")); ) {
    await load(waiting.dataset.next).catch(() => new Promise(() => setTimeout(() => location.reload(), 3000)));
  }
}

async function copy(button) {
  const text = $("pre", button.parentElement);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.firstChild.data = "Copied";
  } catch {
    getSelection().selectAllChildren(text); // plain HTTP has no clipboard
    button.firstChild.data = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.firstChild.data = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-all] input")) {
    for (const box of target.form.querySelectorAll("[name=release]")) box.checked = target.checked;
  }
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// A key follows a link or ticks a box, but only focuses a button: one stray key decides nothing.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
  if (event.key === "Escape") {
    $(".menu[open]")?.removeAttribute("open");
    if (typing) event.target.blur();
  }
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = $(`[data-key="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a, [type=checkbox]")) target.click();
  else target.focus();
});

reveal();
if ($("#search")) searchAsTyped($("#search"));
if ($(".queue [aria-current]")) $(".queue ul").scrollTop = $(".queue [aria-current]").parentElement.offsetTop - 120;
followSync();
