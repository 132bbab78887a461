// Saves a group of inputs through the API shortly after each change, and keeps both texts when two people edit at once.
import { element } from "./element.js";
import { Creation, send, session } from "./requests.js";

export { Creation, element, send };

const QUIET_MILLISECONDS = 700;
const records = new Set();
const leaving = element("div", { className: "t t-notice", role: "status" }, "Saving your work before the next page opens…");

export function reasons(data) {
  return data.detail;
}

// `record` has `unsaved` and `save()`.
export function saveBeforeLeaving(record) {
  records.add(record);
}

export class Autosave {
  // `root` holds inputs marked data-field, a .t-state for the status, and a [data-problem] for refusals.
  constructor(root, collection, { id, revision, onSaved = () => {} }) {
    Object.assign(this, { root, collection, id, revision, onSaved, changed: new Set(), queue: Promise.resolve() });
    saveBeforeLeaving(this);
    root.addEventListener("input", ({ target }) => {
      if (!target.dataset.field) return;
      this.changed.add(target.dataset.field);
      this.show("Editing…");
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.save(), QUIET_MILLISECONDS);
    });
    root.addEventListener("change", () => this.save());
  }

  get unsaved() {
    return this.changed.size > 0 || this.sending;
  }

  value(field) {
    const inputs = [...this.root.querySelectorAll(`[data-field=${field}]`)];
    const input = inputs[0].type === "radio" ? inputs.find((each) => each.checked) : inputs[0];
    return input.value === "" && "nullable" in input.dataset ? null : input.value;
  }

  // One request at a time, so that each carries the revision that the last one returned.
  save() {
    return (this.queue = this.queue.then(() => this.#send()));
  }

  show(state, ...problem) {
    this.root.querySelector(".t-state").textContent = state;
    const box = this.root.querySelector("[data-problem]");
    box.replaceChildren(...problem);
    box.hidden = problem.length === 0;
  }

  async #send() {
    const fields = [...this.changed];
    if (fields.length === 0) return true;
    const body = Object.fromEntries(fields.map((field) => [field, this.value(field)]));
    this.changed.clear();
    this.sending = true;
    const { ok, status, data } = await send("PATCH", `${this.collection}${this.id}/`, { ...body, revision: this.revision });
    this.sending = false;
    if (ok) {
      this.revision = data.revision;
      this.#fillUntouched(data, fields);
      this.show(this.changed.size ? "Editing…" : "Saved");
      this.onSaved(data);
      return true;
    }
    fields.forEach((field) => this.changed.add(field));
    const retry = element("button", { type: "button", className: "t-button", onclick: () => this.save() }, "Try again");
    this.show("Not saved", ...(status === 409 ? this.#conflict(data) : [reasons(data)]), ...(status ? [] : [" ", retry]));
    return false;
  }

  // After a conflict the record also holds the other person's changes to other fields.
  #fillUntouched(data, sent) {
    for (const input of this.root.querySelectorAll("[data-field]")) {
      const field = input.dataset.field;
      if (!this.conflicted || sent.includes(field) || this.changed.has(field)) continue;
      if (input.type === "radio") input.checked = input.value === data[field];
      else input.value = data[field] ?? "";
    }
    this.conflicted = false;
  }

  #conflict({ detail, revision, differences }) {
    const keepMine = () => {
      Object.assign(this, { revision, conflicted: true });
      this.save();
    };
    return [
      `${detail} Your text is in the form, and this is what is saved:`,
      ...differences.map(({ label, saved }) => element("div", { className: "t-lines" }, element("b", {}, `${label}: `), saved || "(empty)")),
      element("button", { type: "button", className: "t-button", onclick: keepMine }, "Save mine over it"),
    ];
  }
}

const hasUnsaved = () => [...records].some((record) => record.unsaved);

// Leaving by a link waits for what is still being saved. If something stays unsaved, or by any other way, it asks first.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([href^='#'], [target])");
  if (!link || event.ctrlKey || event.metaKey || session.hasEnded || !hasUnsaved()) return;
  event.preventDefault();
  const ended = new Promise((stop) => session.addEventListener("ended", stop, { once: true }));
  document.querySelector("main").append(leaving);
  await Promise.race([ended, Promise.all([...records].map((record) => record.save()))]);
  leaving.remove();
  if (!session.hasEnded) location.assign(link.href);
});
addEventListener("beforeunload", (event) => {
  if (hasUnsaved()) event.preventDefault();
});
