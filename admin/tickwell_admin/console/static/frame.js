// What every page does in the browser. Pages ask for it with data-* attributes.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// The server writes every time, so it is told the browser's zone.
{
  const { browserZone, root, reloadable } = document.documentElement.dataset;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone && zone !== browserZone) {
    const cookie = `tickwell_browser_zone=${zone}`;
    document.cookie = `${cookie}; path=${root}; max-age=31536000; samesite=lax`;
    if (reloadable && document.cookie.includes(cookie) && sessionStorage.zone !== zone) {
      sessionStorage.zone = zone;
      location.reload();
    }
  }
}

// Dialogs, menus and confirmation.
on("click", "[data-open]", (button) => $(`#${button.dataset.open}`).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-expand]", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));
document.addEventListener("click", (event) => {
  for (const menu of $$(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
});
on("click", "[data-copy]", async (button) => {
  const source = $(`#${button.dataset.copy}`);
  source.select?.();
  if (navigator.clipboard) await navigator.clipboard.writeText(source.value ?? source.textContent);
  else document.execCommand("copy"); // A page served over plain HTTP has no other way.
  $("span", button).textContent = button.dataset.copied;
});

// A form of filters keeps them in the URL, without the empty ones.
function urlOf(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return location.pathname + (query.size ? `?${query}` : "");
}
on("change", "form[data-submit-on-change] :is(select, [type=checkbox], [type=radio])", (input) =>
  input.form.requestSubmit(),
);
on("submit", "form[data-submit-on-change]:not([method=post], [action])", (form, event) => {
  event.preventDefault();
  location.assign(urlOf(form));
});
let typingTimer;
on("input", "[data-search-as-typed]", (input) => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    history.replaceState(null, "", urlOf(input.form));
    refresh();
  }, 200);
});

// A chart's column says what it stands for.
document.addEventListener("pointerover", (event) => {
  const column = event.target.closest?.("[data-tip]");
  const tip = $("#tip");
  if (!tip || (tip.hidden = !column?.dataset.tip)) return;
  tip.textContent = column.dataset.tip;
  const { left, right, top } = column.getBoundingClientRect();
  const fits = right + tip.offsetWidth + 24 < innerWidth;
  tip.style.left = `${Math.max(fits ? right + 8 : left - tip.offsetWidth - 8, 4) + scrollX}px`;
  tip.style.top = `${top + scrollY}px`;
});

let confirmed = null;
on("submit", "form[method=post]", (form, event) => {
  const button = event.submitter;
  if (form.dataset.sent) return event.preventDefault(); // A double click acts once.
  if (button?.dataset.confirm && confirmed !== button) {
    event.preventDefault();
    const dialog = $("#confirm");
    const yes = $("[data-yes]", dialog);
    $("p", dialog).textContent = button.dataset.confirm;
    $("h2", dialog).textContent = yes.textContent = button.textContent.trim() || button.ariaLabel;
    yes.classList.toggle("danger", button.classList.contains("danger"));
    yes.onclick = () => {
      dialog.close();
      confirmed = button;
      form.requestSubmit(button);
      confirmed = null;
    };
    return dialog.showModal();
  }
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, 3000);
});
addEventListener("pageshow", () => $$("[data-sent]").forEach((form) => delete form.dataset.sent));
addEventListener("DOMContentLoaded", () => {
  $("[aria-invalid=true]")?.focus();
  if (!document.prerendering) $("form[data-submit-on-load]")?.requestSubmit();
});

// Selecting rows. With Shift, a click covers every row since the last click.
let lastSelected = null;
on("click", "[data-select], [data-select-all]", (box, event) => {
  const boxes = $$("[data-select]");
  let covered = box.matches("[data-select-all]") ? boxes : [];
  if (event.shiftKey && boxes.includes(lastSelected) && boxes.includes(box)) {
    const ends = [boxes.indexOf(lastSelected), boxes.indexOf(box)];
    covered = boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
  }
  for (const each of covered) each.checked = box.checked;
  lastSelected = box;
  const count = boxes.filter((each) => each.checked).length;
  const all = $("[data-select-all]");
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  for (const shown of $$("[data-selected-count]")) shown.textContent = count;
});

// Refreshing. It rests while that would disturb what the viewer is doing.
const refresh = () => htmx.trigger(document.body, "refresh");
const isBusy = () =>
  document.hidden ||
  $("dialog[open], .menu[open], [data-select]:checked, form[data-sent]") ||
  document.activeElement.matches(`#live :is(${TYPING})`) ||
  !getSelection().isCollapsed;

on("click", ".live", (button) => {
  sessionStorage.paused = button.ariaPressed = button.ariaPressed !== "true";
  if (button.ariaPressed === "false") refresh();
});
addEventListener("DOMContentLoaded", () => {
  if (!$("#live")) return;
  $(".live").ariaPressed = sessionStorage.paused === "true";
  Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) =>
    !(name === "open" && element.matches("details"));
  const refreshIfWanted = () => {
    const wanted = sessionStorage.paused !== "true" && !$("[data-settled]");
    if (wanted && !isBusy()) refresh();
  };
  const wait = () => setTimeout(() => (refreshIfWanted(), wait()), $("#live").dataset.seconds * 1000);
  wait();
  document.addEventListener("visibilitychange", refreshIfWanted);
});
on("htmx:beforeSwap", "#live", (_, event) => {
  if (event.detail.target.id === "live" && isBusy()) event.detail.shouldSwap = false;
});
on("htmx:afterRequest", "#live", (_, { detail }) => {
  if ([403, 404, 410].includes(detail.xhr.status)) location.reload(); // That page says why.
  $("#stale").hidden = detail.xhr.status > 0 && detail.xhr.status < 500;
});

// Keys: the help dialog lists them.
let leader = "";
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const menu of $$(".menu[open]")) menu.open = false;
    if (event.target.matches(TYPING)) event.target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches(TYPING) || $("dialog[open]")) return;
  const keys = leader + event.key;
  leader = keys === "g" ? "g " : "";
  const target = $$("[data-key]").findLast((each) => each.dataset.key === keys);
  if (target) {
    event.preventDefault();
    if (target.matches(TYPING)) target.select();
    else target.click();
  } else if (keys === "r") {
    refresh();
  } else if (keys === "j" || keys === "k") {
    const links = $$("main tbody tr").map((row) => $("a", row)).filter(Boolean);
    const at = links.findIndex((link) => link.closest("tr").contains(document.activeElement));
    links[Math.max(0, at + (keys === "j" ? 1 : -1))]?.focus();
  } else if (keys === "x") {
    document.activeElement.closest("tr")?.querySelector("[data-select]")?.click();
  }
});
