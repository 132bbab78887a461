// Pasting a block of cells. Under a header they are read as an import would read them, and otherwise go where the cursor is.
import { reasons, send } from "../tenure/autosave.js";
import { isTyped, setup } from "./setup.js";

// The columns that a spreadsheet has too.
export const travels = (column) => isTyped(column) || column.kind === "risk";

export async function paste(block, sheet, cursor, showColumns) {
  const { row, column } = cursor;

  function fromCursor() {
    const onwards = () => sheet.columns.slice(sheet.columns.indexOf(column)).filter(travels);
    const width = Math.max(...block.map((cells) => cells.length));
    if (!sheet.columns.includes(column) || width > onwards().length) showColumns("all");
    const columns = onwards();
    const typed = (cells) => cells.flatMap((text, at) => (columns[at] && isTyped(columns[at]) ? [[columns[at].field, text]] : []));
    write(block.map((cells) => Object.fromEntries(typed(cells))));
    if (width > columns.length) alert(`${width - columns.length} of the pasted columns had nowhere to go. Paste them with their header, or import the file.`);
  }

  function underHeader({ rows: lines, adds_notes: addsNotes, left_out: leftOut }) {
    write(lines, addsNotes);
    if (leftOut.length) alert(`The grid has no column for ${leftOut.join(", ")}. Import the file to keep them.`);
  }

  // Each line has a text for some fields.
  function write(lines, addsNotes = false) {
    const first = sheet.shown.includes(row) ? sheet.shown.indexOf(row) : sheet.shown.length;
    const present = sheet.shown.slice(first, first + lines.length);
    const added = lines.slice(present.length).map(() => sheet.add());
    const rows = [...present, ...added];
    sheet.arrange();
    const textFor = (each, field, text) => (field === "notes" && addsNotes ? withLines(each.text(field), text) : text);
    cursor.write(lines.flatMap((line, at) => Object.entries(line).map(([field, text]) => [rows[at], field, textFor(rows[at], field, text)])), { added });
    cursor.go(cursor.row, cursor.column);
  }

  if (block.length === 1) return fromCursor();
  const reading = send("POST", setup.readPasted, { cells: block }).then(({ ok, data }) => {
    if (!ok) alert(`Nothing is pasted. ${reasons(data)}`);
    else if (data.has_header) underHeader(data);
    else fromCursor();
  });
  sheet.pastes.add(reading);
  sheet.dispatchEvent(new Event("saved"));
  await reading;
  sheet.pastes.delete(reading);
  sheet.dispatchEvent(new Event("saved"));
}

function withLines(text, more) {
  const lines = text.split("\n");
  return [text, ...more.split("\n").filter((line) => !lines.includes(line))].join("\n").trim();
}
