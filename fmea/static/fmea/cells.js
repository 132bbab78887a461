// What each kind of cell shows. Cells are plain text until one is edited, which keeps hundreds of rows quick.
import { element } from "../tenure/autosave.js";
import { isTyped, setup } from "./setup.js";

const TONES = { H: "t-bad", M: "t-caution", L: "t-plain" };
const line = (className, text) => element("div", { className }, text);
const link = (row, properties, ...children) =>
  element("a", { href: setup.rowAddress.replace("/0/", `/${row.id}/`), tabIndex: -1, ...properties }, ...children);

export const riskIn = (row, column) => row.risk(column.field === "risk" ? "" : "new_");

function riskCell(row, column) {
  const risk = riskIn(row, column);
  const parts = risk && [
    element("b", { className: "f-score" }, String(risk.score)),
    element("span", { className: `t-badge ${TONES[risk.priority]}` }, setup.priorityNames[risk.priority]),
  ];
  if (column.field !== "risk") return parts ?? [];
  return [...(parts ?? [line("t-soft", "Unrated")]), row.isGrave && line("t-soft", "Grave effect"), row.needsAction && line("f-flag", "Needs an action")];
}

function measuredCell(row) {
  const { detection, caught, harm, stale, drilling, occurrence, controls } = row.evidence;
  const isOpen = row.hasGap && !row.isJustified("detection");
  const rated = row.hasGap ? `Rated ${row.values.detection}, measured ${detection}${isOpen ? "" : ", justified"}` : `Detection ${detection}`;
  const lines = [
    detection && element("div", { className: isOpen ? "f-flag" : "" }, element("b", {}, rated), stale ? " (stale)" : row.hasGap ? "" : `, ${caught} caught`),
    drilling && line("t-soft", "Drilling…"),
    (occurrence || controls.length > 0) && line(occurrence ? "" : "t-soft", `Occurrence ${occurrence ?? "unknown"}`),
    harm && line("t-soft f-brief", `Harm: ${harm}`),
    ...controls.map(([name, status]) => line("t-soft f-brief", `${name}: ${status.toLowerCase()}`)),
    row.isUnguarded ? line("f-flag", "No working control") : !controls.length && line("t-soft", "No control"),
  ];
  return row.id ? [link(row, {}, ...lines.filter(Boolean))] : [];
}

export function contentOf(row, column) {
  if (column.kind === "number") return [row.id ? link(row, { title: "Controls and drill" }, String(row.number)) : String(row.number)];
  if (!isTyped(column)) return (column.kind === "risk" ? riskCell(row, column) : measuredCell(row)).filter(Boolean);
  const text = row.text(column.field);
  if (column.kind !== "text" || !text) return [text];
  return [element("div", { className: "f-text" }, ...(text.includes("\n") ? text.split("\n").map((each) => line("", each)) : [text]))];
}

// Empty cells are null, and come last whichever way the column is sorted.
export function sortValue(row, column) {
  if (column.kind === "number") return row.number;
  if (column.kind === "measured") return row.evidence.detection ?? null;
  if (column.kind === "risk") {
    const risk = riskIn(row, column);
    return risk && "LMH".indexOf(risk.priority) * 10000 + risk.score;
  }
  return (["text", "person"].includes(column.kind) ? row.text(column.field).toLowerCase() : row.values[column.field]) || null;
}

export function plainText(row, column) {
  return isTyped(column) ? row.text(column.field) : String(riskIn(row, column)?.score ?? "");
}
