// Adds, moves and removes a checklist's questions. The form sends them in the order that they stand in.
const form = document.querySelector("[data-checklist]");
const rows = form.querySelector("[data-rows]");
const phaseOf = (row) => row.querySelector("[name$=-phase]");
let added = Date.now();

function add(above) {
  const blank = form.querySelector("template").innerHTML.replaceAll("__row__", `new${added++}`);
  const row = document.createRange().createContextualFragment(blank).firstElementChild;
  if (above) phaseOf(row).value = phaseOf(above).value;
  rows.insertBefore(row, above?.nextSibling);
  row.querySelector("[name$=-task]").focus();
}

form.addEventListener("click", ({ target }) => {
  const row = target.closest(".t-edited");
  const before = row?.previousElementSibling;
  const after = row?.nextElementSibling;
  if (target.dataset.do === "add") add(row ?? rows.lastElementChild);
  // The neighbour is what moves, so that the button keeps the focus.
  if (target.dataset.do === "up" && before) row.after(before);
  if (target.dataset.do === "down" && after) row.before(after);
  if (target.dataset.do === "remove") {
    row.remove();
    if (after ?? before) phaseOf(after ?? before).focus();
  }
});
