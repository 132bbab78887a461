import { Autosave } from "../tenure/autosave.js";

const grid = document.querySelector("#grid");
const { worksheet, rows, priorities, priorityNames, graveSeverity } = JSON.parse(document.querySelector("#grid-data").textContent);
const TONES = { H: "t-bad", M: "t-caution" };

function ratingIn(input) {
  const text = input.value.trim();
  const valid = /^([1-9]|10)$/.test(text);
  input.setAttribute("aria-invalid", text !== "" && !valid);
  return valid ? Number(text) : null;
}

function showRisk(row) {
  const [severity, occurrence, detection] = [...row.querySelectorAll("input.t-rating")].map(ratingIn);
  const rpn = severity * occurrence * detection;
  const priority = rpn ? priorities[(severity - 1) * 100 + (occurrence - 1) * 10 + detection - 1] : null;
  row.querySelector("[data-rpn]").value = rpn || "–";
  const badge = row.querySelector("[data-priority]");
  badge.value = priorityNames[priority] ?? "Unrated";
  badge.className = `t-badge ${TONES[priority] ?? "t-plain"}`;
  row.querySelector("[data-grave]").hidden = severity < graveSeverity;
}

function addRow(saved = {}) {
  const row = document.querySelector("#row").content.firstElementChild.cloneNode(true);
  for (const input of row.querySelectorAll("[data-field]")) input.value = saved[input.dataset.field] ?? "";
  const record = new Autosave(row, grid.dataset.api, {
    id: saved.id,
    revision: saved.revision,
    extra: { worksheet },
    onSaved: () => showRisk(row),
    ready() {
      if (!record.value("failure_mode").trim()) record.show("Not saved", "Name the failure mode, and the row will be saved.");
      else if (row.querySelector("[aria-invalid=true]")) record.show("Not saved", "A rating is a whole number from 1 to 10.");
      else return true;
      return false;
    },
  });
  row.addEventListener("input", () => showRisk(row));
  row.querySelector("[data-remove]").addEventListener("click", async () => {
    await record.queue;
    if (record.id) {
      if (!confirm("Remove this failure mode and its controls? The model’s history keeps its text.")) return;
      record.changed.clear();
      record.ready = () => true;
      if (!(await record.save({ removed: true }))) return;
    }
    record.forget();
    row.remove();
  });
  showRisk(row);
  grid.append(row);
  return row;
}

(rows.length ? rows : [{}]).forEach(addRow);
document.querySelector("#add-row").addEventListener("click", () => addRow().querySelector("textarea").focus());
