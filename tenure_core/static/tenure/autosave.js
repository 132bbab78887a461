// Saves a group of inputs through the API shortly after each change, and keeps both texts when two people edit at once.
const QUIET_MILLISECONDS = 700;
const records = new Set();

export async function send(method, address, body) {
  const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
  if (!(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  try {
    const response = await fetch(address, { method, headers, body });
    return { ok: response.ok, status: response.status, data: await response.json() };
  } catch {
    return { ok: false, data: { detail: "Tenure did not answer. Your text is still here: change it again to retry." } };
  }
}

export function reasons(data) {
  return data.detail;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `record` has `unsaved` and `save()`.
export function saveBeforeLeaving(record) {
  records.add(record);
}

export class Autosave {
  // `root` holds inputs marked data-field, a .t-state for the status, and a [data-problem] for refusals.
  // Without an `id`, the first save creates the record, with `extra` added.
  constructor(root, collection, { id, revision, extra = {}, ready = () => true, onSaved = () => {} }) {
    Object.assign(this, { root, collection, id, revision, extra, ready, onSaved, changed: new Set(), queue: Promise.resolve() });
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
  save(also = {}) {
    return (this.queue = this.queue.then(() => this.#send(also)));
  }

  forget() {
    this.changed.clear();
    records.delete(this);
  }

  show(state, ...problem) {
    this.root.querySelector(".t-state").textContent = state;
    const box = this.root.querySelector("[data-problem]");
    box.replaceChildren(...problem);
    box.hidden = problem.length === 0;
  }

  async #send(also) {
    const fields = [...this.changed];
    if (fields.length + Object.keys(also).length === 0) return true;
    if (!this.ready()) return false;
    const body = { ...Object.fromEntries(fields.map((field) => [field, this.value(field)])), ...also };
    this.changed.clear();
    this.sending = true;
    const { ok, status, data } = this.id
      ? await send("PATCH", `${this.collection}${this.id}/`, { ...body, revision: this.revision })
      : await send("POST", this.collection, { ...body, ...this.extra });
    this.sending = false;
    if (ok) {
      Object.assign(this, { id: data.id, revision: data.revision });
      this.#fillUntouched(data, fields);
      this.show(this.changed.size ? "Editing…" : "Saved");
      this.onSaved(data);
      return true;
    }
    fields.forEach((field) => this.changed.add(field));
    this.show("Not saved", ...(status === 409 ? this.#conflict(data) : [reasons(data)]));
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

// Leaving by a link waits for what is still being saved. Leaving any other way asks first.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || ![...records].some((record) => record.unsaved)) return;
  event.preventDefault();
  await Promise.all([...records].map((record) => record.save()));
  location.assign(link.href);
});
addEventListener("beforeunload", (event) => {
  if ([...records].some((record) => record.unsaved)) event.preventDefault();
});
