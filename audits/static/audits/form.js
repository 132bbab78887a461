import { Autosave, element, reasons, send } from "../tenure/autosave.js";

const form = document.querySelector(".t-audit");
const api = form.dataset;

function showProgress() {
  const count = (part) => [part.querySelectorAll("[type=radio]:checked").length, part.querySelectorAll(".t-question").length];
  const [value, max] = count(form);
  Object.assign(form.querySelector("progress"), { max, value });
  form.querySelector("[data-progress]").textContent = `${value} of ${max} answered`;
  const labels = form.querySelectorAll("[data-count]");
  form.querySelectorAll("[data-phase]").forEach((phase, index) => (labels[index].textContent = count(phase).join("/")));
}

function autosave(part, collection) {
  return new Autosave(part, collection, { id: part.dataset.id, revision: Number(part.dataset.revision), onSaved: showProgress });
}

async function attach(record, file) {
  const body = new FormData();
  body.set("answer", record.id);
  body.set("file", file);
  record.show("Uploading…");
  const { ok, data } = await send("POST", api.evidence, body);
  if (!ok) return record.show("Not attached", reasons(data));
  const chip = element(
    "span",
    { className: "t-file" },
    element("a", { href: `${api.evidence}${data.id}/file/` }, data.name),
    element("button", { type: "button", ariaLabel: `Remove ${data.name}` }, "×"),
  );
  chip.dataset.file = data.id;
  record.root.querySelector("[data-files]").append(chip);
  record.show("Saved");
}

for (const question of form.querySelectorAll(".t-question")) {
  const record = autosave(question, api.answers);
  question.querySelector("[type=file]").addEventListener("change", async ({ target }) => {
    for (const file of [...target.files]) await attach(record, file);
    target.value = "";
  });
  question.querySelector("[data-files]").addEventListener("click", async ({ target }) => {
    if (target.tagName !== "BUTTON") return;
    const chip = target.closest("[data-file]");
    const { ok, data } = await send("PATCH", `${api.evidence}${chip.dataset.file}/`, { removed: true });
    if (ok) chip.remove();
    else record.show("Not removed", reasons(data));
  });
}
autosave(form.querySelector("#conclusion"), api.audits);
showProgress();
