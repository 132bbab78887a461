// Starts the worksheet's grid, and runs the bars above and below it.
import { element, saveBeforeLeaving } from "../tenure/autosave.js";
import { Cursor } from "./cursor.js";
import { listen } from "./keys.js";
import { columnOf, isTyped, setup } from "./setup.js";
import { Sheet } from "./sheet.js";
import { rememberOrder } from "./values.js";

const find = (selector) => document.querySelector(selector);
const sheet = new Sheet(find("#grid"));
const cursor = new Cursor(sheet);
// What a further cause or effect shares with its failure mode.
const SHARED = {
  cause: ["hazard_id", "hazard_description", "step", "failure_mode", "effect", "severity", "hazard_severity"],
  effect: ["hazard_id", "hazard_description", "step", "failure_mode", "cause", "prevention", "occurrence", "detection_control", "detection"],
};

function showColumns(view) {
  cursor.finish();
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  sheet.showColumns(view);
}

function addRow(field = "failure_mode", sibling = null) {
  const shared = (SHARED[field] ?? []).filter((name) => sibling.values[name]);
  if (!sheet.columns.includes(columnOf[field])) showColumns("analysis");
  const row = sheet.add(Object.fromEntries(shared.map((name) => [name, sibling.values[name]])), sibling);
  sheet.arrange();
  cursor.go(row, columnOf[field]);
  row.save();
}

function removeRows() {
  const { rows } = cursor.block;
  const which = rows.length > 1 ? `these ${rows.length} rows and their` : `row ${rows[0]?.number} and its`;
  if (rows.some((row) => row.id) && !confirm(`Remove ${which} controls? The model’s history keeps the text.`)) return;
  cursor.remove(rows);
}

// The scale of a rating, or the whole of a text.
function explain() {
  const { row, column } = cursor;
  if (!row) return;
  const scale = setup.scales[column.scale];
  const reminded = column.kind === "person" && !row.values.action_owner ? `\nWithout an owner who has an account, the reminders go to ${setup.reminded}.` : "";
  const closed = column.field === "action" && row.evidence.closed ? `\nIt was closed as ${row.evidence.closed}, and correcting it does not reopen it. Start a new action under Actions and charts.` : "";
  const text = isTyped(column) ? (row.text(column.field) + reminded + closed).trim() : [...cursor.cell.querySelectorAll("div, span, .f-score")].map((part) => part.textContent).join(" · ");
  const steps = scale?.steps.map((meaning, at) => {
    const choose = () => {
      cursor.finish(false);
      cursor.fill(() => String(at + 1));
    };
    const properties = { type: "button", tabIndex: -1, disabled: !setup.editable, ariaPressed: row.values[column.field] === at + 1 };
    // Pressing it leaves the focus in the cell.
    return element("button", { ...properties, onmousedown: (event) => event.preventDefault(), onclick: choose }, element("b", {}, String(at + 1)), meaning);
  });
  find("#guide").replaceChildren(element("b", {}, `Row ${row.number}: ${scale?.title ?? column.label}`), element("div", { className: scale ? "f-steps" : "" }, ...(steps ?? [text])));
}

function report() {
  const { rows, shown } = sheet;
  const count = (holds, words) => (rows.some(holds) ? [`${rows.filter(holds).length} ${words}`] : []);
  const total = `${shown.length < rows.length ? `${shown.length} of ` : ""}${rows.length} row${rows.length === 1 ? "" : "s"}`;
  find("#tally").textContent = [total, ...count((row) => row.risk()?.priority === "H", setup.priorityNames.H.toLowerCase()), ...count((row) => !row.risk(), "unrated"), ...count((row) => row.needsAttention, "for attention")].join(" · ");
  const [refused] = count((row) => row.problems.length, "not saved");
  // The note under a row can be out of sight.
  const unsaved = [cursor.row, ...rows].find((row) => row?.problems.length && rows.includes(row));
  Object.assign(find("#refusal"), { hidden: !unsaved, textContent: unsaved ? `Row ${unsaved.number} is not saved. ${unsaved.problems[0]}` : "" });
  find("#saving").textContent = refused ?? (sheet.pastes.size || rows.some((row) => row.unsaved) ? "Saving…" : setup.editable ? "All saved" : "");
}

for (const name of ["arranged", "saved"]) sheet.addEventListener(name, report);
for (const name of ["moved", "written"]) cursor.addEventListener(name, explain);
cursor.addEventListener("written", report);
sheet.addEventListener("ordered", ({ detail }) => {
  rememberOrder(detail);
  for (const row of sheet.rows.filter((each) => each.unreadable.has("action_due_on"))) {
    row.set("action_due_on", row.text("action_due_on"));
    row.save();
  }
  cursor.go(cursor.row, cursor.column);
});
for (const button of document.querySelectorAll("[data-view]")) button.addEventListener("click", () => showColumns(button.dataset.view));
for (const input of [find("#find"), find("#only")]) {
  input.addEventListener("input", () => {
    sheet.filter = { words: find("#find").value, only: find("#only").value };
    sheet.select();
  });
}
const addSibling = (field) => cursor.row?.values.failure_mode && addRow(field, cursor.row);
const COMMANDS = { add: () => addRow(), cause: () => addSibling("cause"), effect: () => addSibling("effect"), remove: removeRows };
for (const button of document.querySelectorAll("[data-do]")) {
  // Ending an edit can make a row taller, which would move the button from under a press that has only begun.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => {
    cursor.finish();
    COMMANDS[button.dataset.do]();
  });
}

saveBeforeLeaving({
  get unsaved() {
    return Boolean(cursor.editor) || sheet.pastes.size > 0 || sheet.rows.some((row) => row.unsaved);
  },
  async save() {
    cursor.finish();
    await Promise.all(sheet.pastes);
    return Promise.all(sheet.rows.filter((row) => row.unsaved).map((row) => row.save()));
  },
});
listen(sheet, cursor, { addRow, showColumns });
showColumns(location.hash === "#actions" ? "actions" : "analysis");
if (setup.editable && !sheet.rows.length) addRow();
