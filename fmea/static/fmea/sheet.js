// The table: which rows and columns show, and in what order.
import { element } from "../tenure/autosave.js";
import { contentOf, sortValue } from "./cells.js";
import { Row } from "./row.js";
import { columnOf, isTyped, setup } from "./setup.js";
import { written } from "./values.js";

// Shown faintly where a row goes on with the failure mode above it.
const SHARED = ["step", "failure_mode", "effect", "cause"];
const FILTERS = {
  "": () => true,
  attention: (row) => row.needsAttention,
  unrated: (row) => !row.risk(),
  ...Object.fromEntries([..."HML"].map((priority) => [priority, (row) => row.risk()?.priority === priority])),
};

export class Sheet extends EventTarget {
  rowOf = new WeakMap();
  order = { field: "number", down: false };
  filter = { words: "", only: "" };
  // Pastes that wait to hear how they are to be read.
  pastes = new Set();

  constructor(table) {
    super();
    this.table = table;
    this.rows = setup.rows.map((saved) => this.#made(saved));
  }

  // A new row goes after `sibling` and the rows that were added to it, or else last. Call `arrange` afterwards.
  add(values = {}, sibling = null) {
    const position = sibling ? sibling.position : (this.rows.at(-1)?.position ?? 0) + 1;
    const row = this.#made({ position, values });
    this.rows.splice(this.rows.findLastIndex((each) => each.position <= position) + 1, 0, row);
    const place = sibling ? this.shown.findLastIndex((each) => each.position === position) + 1 : this.shown.length;
    this.shown.splice(place, 0, row);
    return row;
  }

  #drop(row) {
    this.rows = this.rows.filter((each) => each !== row);
    this.shown = this.shown.filter((each) => each !== row);
    this.arrange();
  }

  showColumns(view) {
    this.view = view;
    this.columns = setup.columns.filter((column) => view === "all" || column.views.includes(view));
    const total = this.columns.reduce((sum, column) => sum + column.width, 0);
    this.table.style.minWidth = `${view === "all" ? total * 1.2 : total - 120}px`;
    this.head = element("thead", {}, element("tr", {}, ...this.columns.map((column) => this.#heading(column, total))));
    for (const row of this.rows) row.body = null;
    this.table.replaceChildren(this.head);
    this.select();
  }

  // Rows keep their places while they are edited, and move only when someone sorts or filters.
  select() {
    const words = this.filter.words.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = (row) => setup.columns.filter(isTyped).map(({ field }) => row.text(field)).join(" ").toLowerCase();
    const isWanted = (row) => FILTERS[this.filter.only](row) && words.every((word) => textOf(row).includes(word));
    this.rows.forEach((row, at) => (row.number = at + 1));
    const keyed = this.rows.filter(isWanted).map((row) => [sortValue(row, columnOf[this.order.field]), row]);
    const way = this.order.down ? -1 : 1;
    keyed.sort(([one], [other]) => (one === null) - (other === null) || way * ((one > other) - (one < other)));
    this.shown = keyed.map(([, row]) => row);
    this.columns.forEach(({ field }, at) => {
      this.head.rows[0].cells[at].ariaSort = field !== this.order.field || field === "number" ? null : way < 0 ? "descending" : "ascending";
    });
    this.arrange();
  }

  arrange() {
    this.rows.forEach((row, at) => (row.number = at + 1));
    const wanted = new Set(this.shown.map((row) => row.body));
    for (const body of [...this.table.tBodies]) if (!wanted.has(body)) body.remove();
    let above = this.head;
    this.shown.forEach((row, at) => {
      if (!row.body || row.drawnAs !== row.number) this.draw(row);
      this.#fade(row, this.shown[at - 1]);
      if (above.nextSibling !== row.body) above.after(row.body);
      above = row.body;
    });
    this.dispatchEvent(new Event("arranged"));
  }

  draw(row) {
    if (!row.body) {
      row.cells = this.columns.map(({ field, kind }) => {
        const cell = element("td", { tabIndex: -1 });
        Object.assign(cell.dataset, { field, kind });
        return cell;
      });
      row.body = element("tbody", {}, element("tr", {}, ...row.cells));
      this.rowOf.set(row.body, row);
    }
    row.drawnAs = row.number;
    this.columns.forEach((column, at) => {
      const cell = row.cells[at];
      if (!cell.querySelector("#editor")) cell.replaceChildren(...contentOf(row, column, this.columns));
      cell.ariaInvalid = row.unreadable.has(column.field) || null;
    });
    // A save can end while someone is on one of the note's buttons.
    const buttons = () => [...row.body.querySelectorAll(".f-problem button")];
    const focused = buttons().indexOf(document.activeElement);
    row.body.rows[1]?.remove();
    if (row.problems.length) {
      const note = element("div", { className: "t-note t-bad", role: "alert" }, ...row.problems, ...this.#dayChoices(row));
      row.body.append(element("tr", {}, element("td", { className: "f-problem", colSpan: this.columns.length }, note)));
    }
    if (focused >= 0) (buttons()[focused] ?? row.cells.find((cell) => cell.tabIndex === 0))?.focus({ preventScroll: true });
  }

  #dayChoices(row) {
    const choose = (first) => this.dispatchEvent(new CustomEvent("ordered", { detail: first }));
    const readings = Object.entries(row.unreadable.get("action_due_on")?.readings ?? {});
    return readings.map(([first, day]) => element("button", { type: "button", className: "t-button", onclick: () => choose(first) }, written(day, columnOf.action_due_on)));
  }

  #fade(row, above) {
    const isSibling = above?.values.failure_mode && above.values.failure_mode === row.values.failure_mode;
    this.columns.forEach(({ field }, at) => {
      if (SHARED.includes(field)) row.cells[at].classList.toggle("f-repeat", Boolean(isSibling) && above.values[field] === row.values[field]);
    });
  }

  #made(saved) {
    return new Row(saved, (row) => {
      if (row.isGone) this.#drop(row);
      else if (row.body) this.draw(row);
      this.dispatchEvent(new Event("saved"));
    });
  }

  #heading(column, total) {
    const sort = () => {
      const worstFirst = !["text", "person", "date", "number", "choice"].includes(column.kind);
      this.order = { field: column.field, down: this.order.field === column.field ? !this.order.down : worstFirst };
      this.select();
    };
    const ariaLabel = column.heading === column.label ? null : `${column.heading}: ${column.label}`;
    const button = element("button", { type: "button", tabIndex: -1, title: `Sort by ${column.label}`, ariaLabel, onclick: sort }, column.heading);
    const heading = element("th", { scope: "col" }, button);
    heading.dataset.kind = column.kind;
    heading.style.width = `${(100 * column.width) / total}%`;
    return heading;
  }
}
