// The chosen cell and the block around it, and editing as in a spreadsheet.
import { element } from "../tenure/autosave.js";
import { isTyped, setup } from "./setup.js";

const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
const between = (list, one, other) => list.slice(Math.min(one, other), Math.max(one, other) + 1);

export class Cursor extends EventTarget {
  undoable = [];
  marked = [];
  // Until someone moves or edits, Tab passes through the grid and does not walk its cells.
  isAtWork = false;

  constructor(sheet) {
    super();
    this.sheet = sheet;
    sheet.addEventListener("arranged", () => this.#settle());
  }

  get cell() {
    return this.row?.cells[this.sheet.columns.indexOf(this.column)];
  }

  get place() {
    return [this.sheet.shown.indexOf(this.row), this.sheet.columns.indexOf(this.column)];
  }

  get block() {
    const { shown, columns } = this.sheet;
    if (!this.row) return { rows: [], columns: [] };
    const [down, across] = this.place;
    return { rows: between(shown, down, shown.indexOf(this.anchor.row)), columns: between(columns, across, columns.indexOf(this.anchor.column)) };
  }

  go(row, column, { extend = false, focus = true, scroll = true } = {}) {
    this.finish();
    for (const stop of [this.current, this.heading]) if (stop) stop.tabIndex = -1;
    Object.assign(this, { row, column });
    if (!extend) this.anchor = { row, column };
    this.current = this.cell;
    for (const cell of this.marked) cell.ariaSelected = null;
    const { rows, columns } = this.block;
    this.marked = rows.flatMap((each) => columns.map((one) => each.cells[this.sheet.columns.indexOf(one)]));
    if (this.marked.length > 1) for (const cell of this.marked) cell.ariaSelected = true;
    // Tab stops at one cell and at the heading above it.
    this.heading = this.sheet.head.rows[0].cells[this.sheet.columns.indexOf(column)].firstChild;
    for (const stop of [this.current, this.heading]) if (stop) stop.tabIndex = 0;
    if (!this.current || !focus) return;
    this.current.focus({ preventScroll: true });
    this.isAtWork = true;
    this.dispatchEvent(new Event("moved"));
    if (scroll) this.#reveal();
  }

  // With the whole sheet in view, the panel below it covers no row.
  #reveal() {
    for (const each of [this.sheet.table.closest(".f-sheet"), this.current]) each.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  move(down, across, options) {
    const { shown, columns } = this.sheet;
    const [row, column] = this.place;
    this.go(shown[clamp(row + down, shown.length)], columns[clamp(column + across, columns.length)], options);
  }

  // With `afresh`, what is typed next takes the place of the text.
  edit(afresh = false) {
    const { row, column, cell } = this;
    if (!setup.editable || !isTyped(column) || this.editor) return;
    const offered = column.kind === "person" ? Object.values(setup.people).sort() : Object.values(column.choices ?? {});
    const editor = offered.length ? inputWith(offered) : element("textarea", { rows: 1 });
    Object.assign(editor, { id: "editor", ariaLabel: column.label });
    editor.value = afresh ? "" : row.text(column.field);
    if (column.kind === "date") editor.placeholder = "2 Mar 2026";
    editor.addEventListener("blur", () => document.hasFocus() && this.finish());
    Object.assign(this, { editor, afresh });
    cell.append(editor);
    editor.focus({ preventScroll: true });
    this.isAtWork = true;
    this.#reveal();
  }

  finish(keep = true) {
    const { editor, row, column } = this;
    if (!editor) return;
    this.editor = null;
    if (document.activeElement === editor) this.cell.focus({ preventScroll: true });
    editor.remove();
    if (keep) this.write([[row, column.field, editor.value]]);
  }

  // Each change is a row, a field and its text. They are undone together, and so are the rows that were `added` for them.
  write(changes, { added = [], isUndo = false } = {}) {
    const real = changes.filter(([row, field, text]) => row.text(field) !== text);
    if (!setup.editable || !(real.length || added.length)) return;
    const rows = [...new Set(real.map(([row]) => row))];
    const before = real.map(([row, field]) => [row, field, row.text(field)]);
    if (!isUndo) this.undoable.push({ before, added, unsent: rows.filter((row) => row.isUnsent) });
    for (const [row, field, text] of real) row.set(field, text);
    for (const row of rows) {
      if (row.body) this.sheet.draw(row);
      row.save();
    }
    this.dispatchEvent(new Event("written"));
  }

  // `textFor` is given each field of the block.
  fill(textFor) {
    const { rows, columns } = this.block;
    this.write(rows.flatMap((row) => columns.filter(isTyped).map(({ field }) => [row, field, textFor(field)])));
  }

  fillDown() {
    const { rows } = this.block;
    const source = rows.length > 1 ? rows[0] : this.sheet.shown[this.place[0] - 1];
    if (source) this.fill((field) => source.text(field));
  }

  undo() {
    const { before = [], added = [], unsent = [] } = this.undoable.pop() ?? {};
    const stays = (row) => !row.isGone && !added.includes(row);
    // A row cannot be saved without its name, so undoing the first one takes the row off the worksheet.
    for (const row of unsent.filter((each) => stays(each) && each.values.failure_mode)) row.remove({ stays: true });
    this.write(before.filter(([row]) => stays(row)), { isUndo: true });
    this.remove(added.filter((row) => !row.isGone));
  }

  async remove(rows) {
    if (!rows.length) return;
    const { row, column, sheet } = this;
    const place = sheet.shown.indexOf(rows[0]);
    // From the last, so that few rows have to be numbered again.
    const removals = rows.toReversed().map((each) => each.remove());
    this.dispatchEvent(new Event("written"));
    await Promise.all(removals);
    if (row.isGone) this.go(sheet.shown[place] ?? sheet.shown.at(-1), column);
  }

  // After rows or columns have come or gone, there is still one cell that Tab reaches.
  #settle() {
    const { shown, columns } = this.sheet;
    const column = columns.includes(this.column) ? this.column : columns.find(({ field }) => field === "failure_mode");
    this.go(shown.includes(this.row) ? this.row : shown[0], column, { focus: false });
  }
}

function inputWith(offered) {
  const list = document.querySelector("#offered") ?? document.body.appendChild(element("datalist", { id: "offered" }));
  list.replaceChildren(...offered.map((text) => new Option(text)));
  const input = element("input", { autocomplete: "off" });
  input.setAttribute("list", list.id);
  return input;
}
