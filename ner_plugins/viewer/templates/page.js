// Filters work on the index, and a section is touched up only near the screen, so long pages stay quick.
const { facets, entries } = JSON.parse(document.getElementById("index").textContent);
const form = document.querySelector("form");
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const valueOf = (box) => facets[box.name][box.dataset.position];
const rows = [...main.querySelectorAll(".row")].map((element, index) => ({
  element,
  entries: entries[index],
  searched: [element.querySelector(".place bdi"), element.querySelector(".ner-text")],
}));
const rowsBySection = new Map([...main.querySelectorAll("section")].map((section) => [section, []]));
for (const row of rows) rowsBySection.get(row.element.parentNode).push(row);
const nearScreen = new Set();
const touchedUp = new Set();
const marks = CSS.highlights ? new Highlight() : new Set();
CSS.highlights?.set("found", marks);

let chosen = [];
let pattern = null;

/** The chosen facets that turn the entry away. */
function objections(entry) {
  return chosen.filter(([facet, values]) => !entry[facet].some((value) => values.has(value)));
}

function fitsSearch(row) {
  row.foldedText ??= row.searched.map((element) => folded(element.textContent)).join("\n");
  return row.foldedText.search(pattern) >= 0;
}

function fitsFacets(row) {
  return !chosen.length || row.entries.some((entry) => !objections(entry).length);
}

/** Beside each box: how many entries it would show, given the search and the other facets. */
function showCounts(candidates) {
  const counts = Object.fromEntries(Object.keys(facets).map((facet) => [facet, new Map()]));
  for (const entry of candidates.flatMap((row) => row.entries)) {
    const against = objections(entry);
    for (const [facet, byValue] of Object.entries(counts)) {
      if (against.some(([other]) => other !== facet)) continue;
      for (const value of entry[facet]) byValue.set(value, (byValue.get(value) ?? 0) + 1);
    }
  }
  for (const box of boxes) {
    const count = counts[box.name].get(valueOf(box)) ?? 0;
    box.parentNode.querySelector(".count").textContent = count.toLocaleString("en");
    box.parentNode.classList.toggle("empty", count === 0);
  }
}

/** Fade the entries that the filters turn away, and mark what the search found. */
function touchUp(section) {
  if (touchedUp.has(section)) return;
  touchedUp.add(section);
  for (const row of rowsBySection.get(section).filter(({ element }) => !element.hidden)) {
    for (const part of row.element.querySelectorAll("[data-entry]")) {
      part.classList.toggle("dimmed", objections(row.entries[part.dataset.entry]).length > 0);
    }
    for (const element of pattern ? row.searched : []) {
      for (const range of rangesIn(element, pattern)) marks.add(range);
    }
  }
}

function showOnly(matching) {
  for (const [section, itsRows] of rowsBySection) {
    for (const row of itsRows) row.element.toggleAttribute("hidden", !matching.has(row));
    const count = itsRows.filter((row) => matching.has(row)).length;
    section.style.setProperty("--rows", count);
    section.hidden = count === 0;
  }
  marks.clear();
  touchedUp.clear();
  nearScreen.forEach(touchUp);
}

function filter() {
  const ticked = boxes.filter((box) => box.checked);
  chosen = [...new Set(ticked.map((box) => box.name))].map((facet) => [
    facet,
    new Set(ticked.filter((box) => box.name === facet).map(valueOf)),
  ]);
  pattern = patternOf(form.elements.search.value);
  const candidates = pattern ? rows.filter(fitsSearch) : rows;
  const matching = new Set(candidates.filter(fitsFacets));
  showOnly(matching);
  showCounts(candidates);
  const filtered = Boolean(pattern || chosen.length);
  const total = `${rows.length.toLocaleString("en")} sentence${rows.length === 1 ? "" : "s"}`;
  form.querySelector("[role=status]").textContent = filtered
    ? `${matching.size.toLocaleString("en")} of ${total}`
    : total;
  form.querySelector("[type=reset]").hidden = !filtered;
  document.getElementById("none").hidden = matching.size > 0;
}

/** The filters stand in the address after the #, so that a reload or a bookmark keeps them. */
function saveFilters() {
  const saved = new URLSearchParams();
  if (pattern) saved.append("search", form.elements.search.value);
  for (const [facet, values] of chosen) for (const value of values) saved.append(facet, value);
  history.replaceState(null, "", `${location.href.split("#")[0]}${saved.size ? "#" : ""}${saved}`);
}

function restoreFilters() {
  const saved = new URLSearchParams(location.hash.slice(1));
  form.elements.search.value = saved.get("search") ?? "";
  for (const box of boxes) box.checked = saved.getAll(box.name).includes(valueOf(box));
  filter();
  scrollTo(0, 0);
}

/** Sections change height as they are laid out, so the page's end moves for a few frames. */
function scrollToEnd(framesLeft = 6) {
  scrollTo(0, document.documentElement.scrollHeight);
  if (framesLeft) requestAnimationFrame(() => scrollToEnd(framesLeft - 1));
}

form.addEventListener("input", () => {
  filter();
  // Where the filters stay in view, so should the first match.
  if (getComputedStyle(form).position === "sticky") scrollTo(0, Math.min(scrollY, main.offsetTop));
  saveFilters();
});
form.addEventListener("reset", () => {
  // The fields are cleared only after the event.
  setTimeout(() => {
    filter();
    scrollTo(0, 0);
    saveFilters();
  });
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.key !== "End" || event.shiftKey || event.target === form.elements.search) return;
  event.preventDefault();
  scrollToEnd();
});
addEventListener("hashchange", restoreFilters);
addEventListener("beforeprint", () => [...rowsBySection.keys()].forEach(touchUp));
const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) nearScreen[isIntersecting ? "add" : "delete"](target);
    nearScreen.forEach(touchUp);
  },
  { rootMargin: "1000px" },
);
for (const section of rowsBySection.keys()) watcher.observe(section);
// An offset from before a reload would point at other sentences.
history.scrollRestoration = "manual";
restoreFilters();
