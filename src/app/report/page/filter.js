// Hides the rows of the timeline that do not match the form.
const form = document.forms[0];
const rows = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("ol li"))];

function applyFilter() {
  const chosen = new FormData(form);
  const words = String(chosen.get("words")).toLowerCase();
  const kind = String(chosen.get("kind"));
  for (const row of rows) {
    row.hidden = (kind !== "" && !row.classList.contains(kind)) || !row.textContent?.toLowerCase().includes(words);
  }
  document.getElementById("nothing")?.toggleAttribute("hidden", rows.some((row) => !row.hidden));
}

form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
