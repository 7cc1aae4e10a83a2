"use strict";
// Filters work on the index, and only the rows on show are touched, so long pages stay quick.
const { facets, entries, atATime } = JSON.parse(document.getElementById("index").textContent);
const form = document.querySelector("form");
const main = document.querySelector("main");
const more = document.getElementById("more");
const rows = [...main.querySelectorAll(".row")];
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const valueOf = (box) => facets[box.name][box.dataset.position];

let searchable;
let chosen = [];
let matching = rows.map((_, index) => index);
let shown = Math.min(atATime, rows.length);

/** The chosen facets that turn the entry away. */
function objections(entry) {
  return chosen.filter(([facet, values]) => !entry[facet].some((value) => values.has(value)));
}

function rowsWith(query) {
  const all = rows.map((_, index) => index);
  if (!query) return all;
  searchable ??= rows.map(({ children: [place, text] }) =>
    `${place.firstChild?.textContent}\n${text.textContent}`.toLowerCase(),
  );
  return all.filter((index) => searchable[index].includes(query));
}

/** Beside each box: how many entries it would show, given the search and the other facets. */
function showCounts(candidates) {
  const counts = Object.fromEntries(Object.keys(facets).map((facet) => [facet, new Map()]));
  for (const entry of candidates.flatMap((index) => entries[index])) {
    const against = objections(entry);
    for (const [facet, tally] of Object.entries(counts)) {
      if (against.some(([other]) => other !== facet)) continue;
      for (const value of entry[facet]) tally.set(value, (tally.get(value) ?? 0) + 1);
    }
  }
  for (const box of boxes) {
    const count = counts[box.name].get(valueOf(box)) ?? 0;
    box.parentNode.querySelector(".count").textContent = count.toLocaleString("en");
    box.parentNode.classList.toggle("empty", count === 0);
  }
}

function showMore() {
  for (const index of matching.slice(shown, shown + atATime)) {
    for (const part of rows[index].querySelectorAll("[data-entry]")) {
      part.classList.toggle("dimmed", objections(entries[index][part.dataset.entry]).length > 0);
    }
    rows[index].hidden = false;
    shown += 1;
  }
  more.hidden = shown === matching.length;
}

function filter() {
  for (const index of matching.slice(0, shown)) rows[index].hidden = true;
  const ticked = boxes.filter((box) => box.checked);
  chosen = [...new Set(ticked.map((box) => box.name))].map((facet) => [
    facet,
    new Set(ticked.filter((box) => box.name === facet).map(valueOf)),
  ]);
  const query = form.elements.search.value.trim().toLowerCase();
  const candidates = rowsWith(query);
  matching = candidates.filter(
    (index) => !chosen.length || entries[index].some((entry) => !objections(entry).length),
  );
  shown = 0;
  showMore();
  showCounts(candidates);
  const filtered = Boolean(query || chosen.length);
  const total = `${rows.length.toLocaleString("en")} sentence${rows.length === 1 ? "" : "s"}`;
  form.querySelector("[role=status]").textContent = filtered
    ? `${matching.length.toLocaleString("en")} of ${total}`
    : total;
  form.querySelector("[type=reset]").hidden = !filtered;
  document.getElementById("none").hidden = matching.length > 0;
}

/** Light every part of the entry under the pointer or the focus, and the text that it covers. */
function light({ target, type }) {
  for (const part of main.querySelectorAll(".lit")) part.classList.remove("lit");
  const pointed = target.closest("[data-entry]");
  if (!pointed || type === "focusout") return;
  const parts = pointed.closest(".row").querySelectorAll(`[data-entry="${pointed.dataset.entry}"]`);
  for (const part of parts) {
    part.classList.add("lit");
    // To keep the page small, only the captioned part of a fragment carries the tooltip.
    if (part.title && part.style.gridRow === pointed.style.gridRow) pointed.title = part.title;
  }
}

form.addEventListener("input", () => {
  filter();
  // Where the filters stay in view, so should the first match.
  if (getComputedStyle(form).position === "sticky") scrollTo(0, Math.min(scrollY, main.offsetTop));
});
// The fields are cleared only after the event.
form.addEventListener("reset", () => setTimeout(filter));
form.addEventListener("submit", (event) => event.preventDefault());
for (const type of ["mouseover", "mouseleave", "focusin", "focusout"]) main.addEventListener(type, light);
more.addEventListener("click", showMore);
new IntersectionObserver((changes) => changes.at(-1).isIntersecting && showMore(), {
  rootMargin: "600px",
}).observe(more);
filter();
