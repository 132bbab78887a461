// The files of one answer. Each shows its own progress or refusal, and the page is not left while one is not attached.
import { Creation, element, reasons, saveBeforeLeaving, send } from "../tenure/autosave.js";

const button = (label, onclick) => element("button", { type: "button", className: "t-button", onclick }, label);

export class Attachments {
  #queue = Promise.resolve();
  // The notes of what is on its way, or has failed and is not yet dismissed.
  #open = new Set();

  constructor(question, collection) {
    this.answer = question.dataset.id;
    this.collection = collection;
    this.list = question.querySelector("[data-files]");
    this.input = question.querySelector("[type=file]");
    this.input.addEventListener("change", () => {
      for (const file of this.input.files) this.#attach(file);
      this.input.value = "";
    });
    this.list.addEventListener("click", ({ target }) => {
      if (target.matches("[data-file] button")) this.#detach(target.closest("[data-file]"));
    });
    saveBeforeLeaving(this);
  }

  get unsaved() {
    return this.#open.size > 0;
  }

  async save() {
    await this.#queue;
    return !this.unsaved;
  }

  #attach(file) {
    const body = new FormData();
    body.set("answer", this.answer);
    body.set("file", file);
    const creation = new Creation(this.collection);
    const words = { waiting: `Uploading ${file.name}…`, failed: `${file.name} is not attached.` };
    this.#inTurn(words, () => creation.send(body), (made, note) => note.before(this.#chip(made)));
  }

  #detach(chip) {
    const name = chip.querySelector("a").textContent;
    const words = { waiting: `Removing ${name}…`, failed: `${name} is not removed.` };
    const remove = () => send("PATCH", `${this.collection}${chip.dataset.file}/`, { removed: true });
    this.#inTurn(words, remove, () => {
      if (chip.contains(document.activeElement)) this.input.focus();
      chip.remove();
    });
  }

  #inTurn(words, request, onDone) {
    const note = element("div", {});
    const close = () => {
      this.#open.delete(note);
      note.remove();
    };
    const attempt = () => {
      Object.assign(note, { className: "t-file", role: "status", textContent: words.waiting });
      this.#queue = this.#queue.then(async () => {
        const { ok, status, data } = await request();
        if (ok) {
          onDone(data, note);
          return close();
        }
        const retry = status < 500 ? [] : [button("Try again", attempt)];
        Object.assign(note, { className: "t-note t-bad t-row t-failed", role: "alert" });
        note.replaceChildren(`${words.failed} ${data.fields?.file?.join(" ") ?? reasons(data)}`, ...retry, button("Dismiss", close));
      });
    };
    this.#open.add(note);
    this.list.append(note);
    attempt();
  }

  #chip({ id, name }) {
    const chip = element(
      "span",
      { className: "t-file" },
      element("a", { href: `${this.collection}${id}/file/` }, name),
      element("button", { type: "button", ariaLabel: `Remove ${name}` }, "×"),
    );
    chip.dataset.file = id;
    return chip;
  }
}
