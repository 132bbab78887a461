// Between what people type or paste and what the API takes. Text that cannot be read comes back as a `problem`.
import { setup } from "./setup.js";

const same = (one, other) => one.toLowerCase() === other.toLowerCase();
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });

const READERS = {
  rating(text, { names }) {
    const named = (names ?? []).findIndex((name) => same(name, text)) + 1;
    const value = named || (/^\d+([.,]0+)?$/.test(text) ? parseInt(text, 10) : 0);
    return value >= 1 && value <= setup.method.steps ? { value } : { problem: `A rating is a whole number from 1 to ${setup.method.steps}.` };
  },
  person(text) {
    const alike = Object.keys(setup.people).filter((name) => same(name, text) || same(setup.people[name], text));
    if (Object.hasOwn(setup.people, text)) return { value: text };
    return alike.length === 1 ? { value: alike[0] } : { problem: `No one person who can see this model is called “${text}”.` };
  },
  // 03/04/2026 is left alone, since it means different days to different people.
  date(text) {
    const isIso = /^\d{4}-\d\d-\d\d$/.test(text);
    const day = new Date(isIso ? text : /^\d\d?[ -][a-z]{3,}[ -]\d{4}$/i.test(text) ? `${text.replaceAll("-", " ")} UTC` : NaN);
    const isReal = day.getUTCDate() === parseInt(isIso ? text.slice(8) : text, 10);
    return isReal ? { value: day.toISOString().slice(0, 10) } : { problem: "Write the date as 2026-03-02 or 2 Mar 2026." };
  },
};

export function read(typed, column) {
  const text = typed.trim();
  if (column.kind === "text") return { value: text };
  return text ? READERS[column.kind](text, column) : { value: null };
}

export function written(value, column) {
  if (value === null || value === undefined) return "";
  if (column.kind === "person") return setup.people[value] ?? value;
  if (column.kind === "date") return DAY.format(new Date(value));
  return column.names?.[value - 1] ?? String(value);
}

// As spreadsheets put a block of cells on the clipboard: tabs between cells, and quotes around one that has several lines.
export function cellsIn(text) {
  const rows = [[]];
  const cell = /(?:"((?:[^"]|"")*)"(?=[\t\n]|$)|([^\t\n]*))([\t\n]|$)/y;
  const whole = text.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  for (;;) {
    const [, quoted, plain, end] = cell.exec(whole);
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (!end) return rows;
    if (end === "\n") rows.push([]);
  }
}

// A spreadsheet would run text that starts like a formula. The space stops that, and is dropped when it is pasted back.
export function asClipboard(rows) {
  const guarded = (text) => text.replace(/^[=+\-@]/, " $&");
  const quoted = (text) => (/[\t\n"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return rows.map((cells) => cells.map(guarded).map(quoted).join("\t")).join("\n");
}
