// One row's values, its risk, and saving it.
import { Creation, element, reasons, send } from "../tenure/autosave.js";
import { columnOf, setup } from "./setup.js";
import { read, written } from "./values.js";

// One request at a time, so that each carries the revision that the last one returned.
let queue = Promise.resolve();
const OWNER = ["action_owner", "action_owner_name"];
const isSame = (one, other) => (one || null) === (other || null);
const button = (text, onclick) => element("button", { type: "button", className: "t-button", onclick }, text);
const textOf = (values, field) => written(values[field], columnOf[field]) || (field === "action_owner" && values.action_owner_name) || "";

export class Row {
  #creation = new Creation(setup.api);
  #turns = 0;
  #isLeaving = false;

  // `onChange` is called whenever the row has to be drawn again, or `isGone`.
  constructor({ id, revision, position, values = {}, evidence = { controls: [], justified: [] } }, onChange) {
    Object.assign(this, { id, revision, position, values, evidence, onChange, first: { ...values }, saved: { ...values } });
    // The fields that wait to be saved, and what was typed in those that cannot be.
    this.changed = new Set(id ? [] : Object.keys(values));
    this.unreadable = new Map();
    this.refusal = [];
  }

  text(field) {
    return this.unreadable.get(field)?.typed ?? textOf(this.values, field);
  }

  set(field, typed) {
    const { value = null, name = "", problem, readings } = read(typed, columnOf[field]);
    this.unreadable.delete(field);
    if (problem) return void this.unreadable.set(field, { typed, problem, readings });
    this.#change(field, value);
    if (field === "action_owner") this.#change("action_owner_name", name);
  }

  #change(field, value) {
    if (isSame(value, this.values[field])) return;
    this.values[field] = value;
    this.changed.add(field);
  }

  // New ratings count only while there is an action.
  risk(prefix = "") {
    if (prefix && !this.hasAction) return null;
    const { fields, steps, table } = setup.method;
    const rated = (field) => (this.unreadable.has(field) ? null : this.values[field]);
    const ratings = fields.map((field) => rated(prefix + field) ?? rated(field));
    if (!ratings.every(Boolean) || !fields.some((field) => rated(prefix + field))) return null;
    const [score, priority] = table[ratings.reduce((place, rating) => place * steps + rating - 1, 0)];
    return { score, priority };
  }

  get isGrave() {
    return setup.method.graveFrom !== null && this.values[setup.method.fields[0]] >= setup.method.graveFrom;
  }

  // A signature holds only for the words and ratings that it was given for.
  isJustified(about) {
    const fields = ["failure_mode", "effect", "cause", ...(about === "detection" ? ["detection"] : setup.method.fields)];
    return this.evidence.justified.includes(about) && fields.every((field) => this.values[field] === this.first[field]);
  }

  get isUrgent() {
    return setup.method.urgent.includes(this.risk()?.priority);
  }

  get hasAction() {
    return Boolean(this.values.action) && this.evidence.closed !== "dropped";
  }

  get needsAction() {
    return this.isUrgent && !this.hasAction && !this.isJustified("priority");
  }

  // What a hazard's approver would have to accept.
  get residualProblem() {
    if (!setup.method.isHazard || this.evidence.accepted || this.needsAction) return "";
    const residual = this.risk(this.hasAction ? "new_" : "");
    return residual?.priority === "H" ? "Needs accepting" : !residual && this.isUrgent ? "Needs a residual rating" : "";
  }

  get hasGap() {
    return Boolean(setup.gap && this.values.detection && this.evidence.detection - this.values.detection >= setup.gap);
  }

  get isUnguarded() {
    return (this.isUrgent || this.isGrave) && !this.evidence.controls.some((control) => control.is_working);
  }

  get needsAttention() {
    return this.needsAction || Boolean(this.residualProblem) || this.isUnguarded || (this.hasGap && !this.isJustified("detection")) || this.problems.length > 0;
  }

  get problems() {
    const problems = [...new Set([...this.unreadable.values()].map(({ problem }) => `${problem} `))];
    if (this.changed.size && !this.values.failure_mode && !this.#isLeaving) problems.push(`Name the ${setup.method.subject}, and the row will be saved.`);
    return [...problems, ...this.refusal];
  }

  get unsaved() {
    return this.changed.size > 0 || this.unreadable.size > 0 || this.#turns > 0;
  }

  // Whether Tenure has never heard of it.
  get isUnsent() {
    return !this.id && !this.values.failure_mode && !this.#creation.wasSent;
  }

  get #address() {
    return `${setup.api}${this.id}/`;
  }

  save() {
    return this.#inTurn(() => this.#save());
  }

  // With `stays`, it is taken off the worksheet but left in the grid, as a row that was never saved.
  remove({ stays = false } = {}) {
    this.#isLeaving = true;
    return this.#inTurn(async () => {
      const isRemoved = await this.#remove(() => this.remove({ stays }));
      this.#isLeaving = false;
      if (!isRemoved) return;
      Object.assign(this, { id: undefined, refusal: [], isGone: !stays });
      this.#creation = new Creation(setup.api);
      this.changed = new Set(Object.keys(this.values).filter((field) => this.values[field]));
    });
  }

  #inTurn(work) {
    this.#turns += 1;
    return (queue = queue.then(work).finally(() => {
      this.#turns -= 1;
      this.onChange(this);
    }));
  }

  async #save(also = {}) {
    if (this.#isLeaving || !this.values.failure_mode) return;
    const fields = [...this.changed];
    const body = { ...Object.fromEntries(fields.map((field) => [field, this.values[field]])), ...also };
    if (!Object.keys(body).length) return;
    this.changed.clear();
    const { ok, status, data, outdated = [] } = this.id
      ? await send("PATCH", this.#address, { ...body, revision: this.revision })
      : await this.#creation.send({ ...body, worksheet: setup.worksheet, position: this.position });
    for (const field of ok ? outdated : fields) this.changed.add(field);
    if (ok) {
      this.#take(data);
      if (outdated.length) await this.#save();
      return;
    }
    const theirs = await this.#changedElsewhere(status, "removed" in also);
    if (!theirs) this.#refused(status, data, () => this.#inTurn(() => this.#save(also)));
    else if (theirs.removed) this.#offerToRestore(theirs);
    else await this.#merge(theirs);
  }

  // Whether it is off the worksheet.
  async #remove(again) {
    // The reply to its first save may have been lost.
    if (!this.id && this.#creation.wasSent) {
      const { ok, status, data } = await this.#creation.send({});
      if (ok) Object.assign(this, { id: data.id, revision: data.revision });
      else if (this.#creation.wasSent) return this.#refused(status, data, again);
    }
    if (!this.id) return true;
    const { ok, status, data } = await send("PATCH", this.#address, { removed: true, revision: this.revision });
    if (ok) return true;
    const theirs = await this.#changedElsewhere(status);
    if (!theirs) return this.#refused(status, data, again);
    this.changed.clear();
    this.#take(theirs);
    const keep = () => this.#inTurn(() => (this.refusal = []));
    this.refusal = ["Someone else has changed this row, and it now shows their text. ", button("Remove it anyway", again), " ", button("Keep it", keep)];
    return false;
  }

  // The row as it is saved now, if that is why a request was refused.
  async #changedElsewhere(status, isRestoring = false) {
    if (!this.id || ![400, 409].includes(status)) return null;
    const { ok, data } = await send("GET", this.#address);
    return ok && (status === 409 ? data.revision !== this.revision : data.removed && !isRestoring) ? data : null;
  }

  #refused(status, data, again) {
    this.refusal = status < 500 ? [reasons(data)] : [`${reasons(data)} `, button("Try again", again)];
  }

  // What waits to be saved stays as it was typed.
  #take(data) {
    Object.assign(this, { id: data.id, revision: data.revision, saved: data, refusal: [] });
    for (const field of [...Object.keys(columnOf), ...OWNER]) if (field in data && !this.changed.has(field)) this.values[field] = data[field];
  }

  // Each side's changes stand. Only a cell that both have changed needs a choice.
  async #merge(theirs) {
    const fieldsOf = (cell) => (cell === "action_owner" ? OWNER : [cell]);
    const differ = (cell, values) => fieldsOf(cell).some((field) => !isSame(theirs[field], values[field]));
    const mine = Object.keys(columnOf).filter((cell) => fieldsOf(cell).some((field) => this.changed.has(field)));
    const clashes = mine.filter((cell) => differ(cell, this.saved) && differ(cell, this.values));
    const settle = (givenUp) => {
      for (const field of mine.flatMap(fieldsOf)) this.changed.add(field);
      for (const field of givenUp.flatMap(fieldsOf)) this.changed.delete(field);
      this.#take(theirs);
      return this.#save();
    };
    if (!clashes.length) return settle([]);
    this.refusal = [
      "Someone else has changed this too. Your text is in the grid, and this is what is saved:",
      ...clashes.map((cell) => element("div", { className: "t-lines" }, element("b", {}, `${columnOf[cell].label}: `), textOf(theirs, cell) || "(empty)")),
      button("Save mine over it", () => this.#inTurn(() => settle([]))),
      " ",
      button("Keep theirs", () => this.#inTurn(() => settle(clashes))),
    ];
  }

  #offerToRestore(theirs) {
    const restore = () => {
      this.#take(theirs);
      return this.#save({ removed: false });
    };
    this.refusal = [
      "Someone else has removed this row. Your text is only in the grid. ",
      button("Put the row back with my text", () => this.#inTurn(restore)),
      " ",
      button("Leave it removed", () => this.remove()),
    ];
  }
}
