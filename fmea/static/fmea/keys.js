// The keyboard, the mouse and the clipboard.
import { plainText } from "./cells.js";
import { paste, travels } from "./paste.js";
import { columnOf, setup } from "./setup.js";
import { asClipboard, cellsIn } from "./values.js";

const FAR = 1e6;
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-8, 0], PageDown: [8, 0], Home: [0, -FAR], End: [0, FAR] };

export function listen(sheet, cursor, { addRow, showColumns }) {
  const isInside = () => document.activeElement === cursor.cell || Boolean(cursor.editor);

  // Whether it stayed in the grid. From the first and the last cell, Tab leaves it.
  function tab(step) {
    if (!cursor.isAtWork) return false;
    const [down, across] = cursor.place;
    const next = down * sheet.columns.length + across + step;
    const row = sheet.shown[Math.floor(next / sheet.columns.length)];
    if (row) cursor.go(row, sheet.columns[next % sheet.columns.length]);
    else cursor.finish();
    return Boolean(row);
  }

  // Each of these says whether it has dealt with the key.
  function whileEditing({ key, altKey, shiftKey }) {
    const { editor, afresh, column } = cursor;
    if (key === "Escape") cursor.finish(false);
    else if (key === "Enter" && (altKey || shiftKey) && column.kind === "text") editor.setRangeText("\n", editor.selectionStart, editor.selectionEnd, "end");
    else if (key === "Enter") {
      cursor.finish();
      if (cursor.row === sheet.shown.at(-1) && column.field === "failure_mode" && cursor.row.values.failure_mode) addRow();
      else cursor.move(1, 0);
    } else if (key.startsWith("Arrow") && (column.kind === "rating" || (afresh && !editor.list))) cursor.move(...MOVES[key]);
    else return false;
    return true;
  }

  function whileMoving(event) {
    const { key, shiftKey } = event;
    const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
    if (key in MOVES) cursor.move(...MOVES[key].map((step) => (isCommand ? step * FAR : step)), { extend: shiftKey });
    else if (key === "Enter" && cursor.cell.querySelector("a")) cursor.cell.querySelector("a").click();
    else if (key === "Enter" || key === "F2") cursor.edit();
    else if (key === "Delete" || key === "Backspace") cursor.fill(() => "");
    else if (key === "Escape") (cursor.row.body.querySelector(".f-problem button") ?? sheet.table.querySelector(".f-problem button") ?? document.querySelector("[data-do]") ?? document.querySelector("#find")).focus();
    else if (isCommand && key === "z") cursor.undo();
    else if (isCommand && key === "d") cursor.fillDown();
    else {
      // The editor takes the focus in time to receive this very key.
      if (!isCommand && (key.length === 1 || key === "Process" || key === "Dead")) cursor.edit(true);
      return false;
    }
    return true;
  }

  sheet.table.addEventListener("keydown", (event) => {
    // Choosing from a list of suggestions sends an event with no key.
    if (!isInside() || event.isComposing || !event.key) return;
    const isDealtWith = event.key === "Tab" ? tab(event.shiftKey ? -1 : 1) : cursor.editor ? whileEditing(event) : whileMoving(event);
    if (isDealtWith) event.preventDefault();
  });
  document.addEventListener("focusin", ({ target }) => {
    // The skip link leads to the table.
    if (target === sheet.table) cursor.go(cursor.row, cursor.column);
    else if (!target.closest("td[data-field]")) cursor.isAtWork = false;
  });
  sheet.table.addEventListener("mousedown", (event) => {
    const cell = event.target.closest("td[data-field]");
    if (!cell || event.target.closest("#editor, a")) return;
    event.preventDefault();
    // Scrolling now would move the cell from under a double click.
    cursor.go(sheet.rowOf.get(cell.closest("tbody")), columnOf[cell.dataset.field], { extend: event.shiftKey, scroll: false });
  });
  sheet.table.addEventListener("dblclick", (event) => event.target.closest("td[data-field]") && cursor.edit());
  for (const name of ["copy", "cut"]) {
    document.addEventListener(name, (event) => {
      if (!isInside() || cursor.editor) return;
      const { rows, columns } = cursor.block;
      event.clipboardData.setData("text/plain", asClipboard(rows.map((row) => columns.filter(travels).map((column) => plainText(row, column)))));
      event.preventDefault();
      if (name === "cut") cursor.fill(() => "");
    });
  }
  document.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain");
    if (!setup.editable || !isInside() || !text || (cursor.editor && !text.includes("\t"))) return;
    event.preventDefault();
    cursor.finish();
    const block = cellsIn(text);
    if (block.flat().length === 1) cursor.fill(() => block[0][0]);
    else paste(block, sheet, cursor, showColumns);
  });
}
