const main = document.querySelector("main");

/** Light every part of the entry under the pointer, or else of the one that has the focus. */
function light({ target, type }) {
  for (const part of main.querySelectorAll(".lit")) part.classList.remove("lit");
  const pointed = type === "focusout" ? null : target.closest("[data-entry]");
  const chosen = pointed ?? main.querySelector("[data-entry]:focus");
  if (!chosen) return;
  const parts = chosen.closest(".row").querySelectorAll(`[data-entry="${chosen.dataset.entry}"]`);
  for (const part of parts) part.classList.add("lit");
}

for (const type of ["mouseover", "mouseleave", "focusin", "focusout"]) main.addEventListener(type, light);
main.addEventListener("keydown", ({ key, target }) => key === "Escape" && target.blur());
