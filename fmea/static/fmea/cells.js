// What each kind of cell shows. Cells are plain text until one is edited, which keeps hundreds of rows quick.
import { element } from "../tenure/autosave.js";
import { columnOf, isTyped, setup } from "./setup.js";

const TONES = { H: "t-bad", M: "t-caution", L: "t-plain" };
const CLOSED = { done: "Done", dropped: "Dropped" };
const line = (className, text) => element("div", { className }, text);
const link = (row, properties, ...children) =>
  element("a", { href: setup.rowAddress.replace("/0/", `/${row.id}/`), tabIndex: -1, ...properties }, ...children);

export const riskIn = (row, column) => row.risk(column.field === "risk" ? "" : "new_");

function riskCell(row, column, showsResidual) {
  const risk = riskIn(row, column);
  const parts = risk && [
    element("b", { className: "f-score" }, String(risk.score)),
    element("span", { className: `t-badge ${TONES[risk.priority]}` }, setup.priorityNames[risk.priority]),
  ];
  const flag = row.residualProblem && line("f-flag", row.residualProblem);
  if (column.field !== "risk") return [...(parts ?? []), flag, row.evidence.accepted && line("t-soft", "Accepted")];
  return [...(parts ?? [line("t-soft", "Unrated")]), row.isGrave && line("t-soft", "Grave effect"), row.needsAction && line("f-flag", "Needs an action"), !showsResidual && flag];
}

function measuredCell(row) {
  const { detection, caught, harm, stale, drilling, occurrence, controls } = row.evidence;
  const isOpen = row.hasGap && !row.isJustified("detection");
  const rated = row.hasGap ? `Rated ${row.values.detection}, measured ${detection}${isOpen ? "" : ", justified"}` : `Detection ${detection}`;
  const lines = [
    detection && element("div", { className: isOpen ? "f-flag" : "" }, element("b", {}, rated), stale ? " (stale)" : row.hasGap ? "" : `, ${caught} caught`),
    drilling && line("t-soft", "Drilling…"),
    (occurrence || (controls.length > 0 && !setup.method.isHazard)) && line(occurrence ? "" : "t-soft", `Occurrence ${occurrence ?? "unknown"}`),
    harm && line("t-soft f-brief", `Harm: ${harm}`),
    ...controls.map(({ name, status_label: status, only_warns: onlyWarns }) => line("t-soft f-text f-control", `${name}${onlyWarns ? " (only warns)" : ""}: ${status.toLowerCase()}`)),
    controls.length ? row.isUnguarded && line("f-flag", "No working control") : line(row.isUnguarded ? "f-flag" : "t-soft", "Not monitored"),
  ];
  return row.id ? [link(row, { className: "t-bare" }, ...lines.filter(Boolean))] : [];
}

export function contentOf(row, column, shown) {
  if (column.kind === "number") return [row.id ? link(row, { title: "Controls and drill" }, String(row.number)) : String(row.number)];
  if (!isTyped(column)) return (column.kind === "risk" ? riskCell(row, column, shown.includes(columnOf.new_risk)) : measuredCell(row)).filter(Boolean);
  const text = row.text(column.field);
  if (column.kind === "person" && row.values.action_owner_name) return [text, line("t-soft", "No account")];
  if (column.kind !== "text" || !text) return [text];
  const words = element("div", { className: "f-text" }, ...(text.includes("\n") ? text.split("\n").map((each) => line("", each)) : [text]));
  return column.field === "action" && row.evidence.closed ? [words, line("t-soft", CLOSED[row.evidence.closed])] : [words];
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
