const field = document.querySelector("textarea");
const statusLine = document.getElementById("status");
const PAUSE_MILLISECONDS = 150;
// A page that was opened as http://name:token@host may not fetch an address that repeats them.
const drawAddress = new URL("draw", location.origin + location.pathname);

let timer;
let underWay = new AbortController();

/** The server has escaped the text within `drawing`. */
function show(drawing, problem = "") {
  main.innerHTML = drawing;
  statusLine.textContent = problem || (main.firstElementChild?.dataset.summary ?? "");
  statusLine.classList.toggle("failed", Boolean(problem));
}

async function draw() {
  if (!field.value.trim()) return show("");
  const { signal } = underWay;
  try {
    const response = await fetch(drawAddress, { method: "POST", body: JSON.stringify(field.value), signal });
    if (response.ok) show(await response.text());
    else show("", `Not labelled: ${(await response.json()).detail}.`);
  } catch {
    if (!signal.aborted) show("", "The server does not answer. Start it again, and go on typing.");
  }
}

field.addEventListener("input", () => {
  // An answer about older text must not replace a newer one.
  underWay.abort();
  underWay = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(draw, PAUSE_MILLISECONDS);
});
// A browser can fill the field again after a reload.
addEventListener("pageshow", draw);
