import { Autosave, Creation, element, reasons, send } from "../tenure/autosave.js";
import { Attachments } from "./attachments.js";

const form = document.querySelector(".t-audit");
const api = form.dataset;
const steps = [...form.querySelectorAll("[data-step]")];
const links = [...form.querySelectorAll(".t-phases a")];
const questions = [...form.querySelectorAll(".t-question")];
const records = [];
const attachments = questions.map((question) => new Attachments(question, api.evidence));

const chosen = (question) => question.querySelector("[type=radio]:checked");
const focusOn = (question) => (chosen(question) ?? question.querySelector("[type=radio]")).focus();

function whatIsLeft(question) {
  const answer = chosen(question)?.value;
  const isBlank = (field) => question.querySelector(`[data-field=${field}]`)?.value.trim() === "";
  if (!answer) return "no answer";
  if (answer !== "met" && isBlank("notes")) return "needs a note";
  return ["met", "partly"].includes(answer) && isBlank("judged_by") ? "needs a name" : "";
}

function showProgress() {
  const count = (among) => [among.filter(chosen).length, among.length];
  const [value, max] = count(questions);
  Object.assign(form.querySelector("progress"), { max, value });
  form.querySelector("[data-progress]").textContent = `${value} of ${max} answered`;
  form.querySelectorAll("[data-count]").forEach((label, index) => {
    const own = questions.filter((question) => steps[index].contains(question));
    label.textContent = count(own).join(" of ") + (own.some(whatIsLeft) ? "" : " ✓");
  });
  const left = questions.filter(whatIsLeft).map((question) => {
    const link = element("a", { href: `#${question.id}` }, question.querySelector("h3").textContent);
    return element("li", {}, link, `: ${whatIsLeft(question)}`);
  });
  form.querySelector("[data-left] ul").replaceChildren(...left);
  form.querySelector("[data-left]").hidden = left.length === 0;
}

// The address names a phase or a question, so that Back, reloading and links all keep the place.
function showStep(moveFocus) {
  const target = document.getElementById(location.hash.slice(1));
  const named = target?.closest("[data-step]");
  // The page's skip link changes the address too.
  if (target && !named && moveFocus) return;
  const step = named ?? questions.find(whatIsLeft)?.closest("[data-step]") ?? steps.at(-1);
  steps.forEach((each, index) => {
    each.hidden = each !== step;
    links[index].ariaCurrent = each === step ? "step" : null;
  });
  if (questions.includes(target)) {
    target.scrollIntoView({ block: "nearest" });
    focusOn(target);
  } else if (moveFocus) {
    form.scrollIntoView({ block: "start" });
    step.querySelector("h2").focus({ preventScroll: true });
  }
}

function showWarning(question) {
  for (const warning of question.querySelectorAll("[data-warns-on]")) warning.hidden = warning.dataset.warnsOn !== chosen(question)?.value;
}

function autosave(part, collection) {
  const onSaved = ({ credit }) => {
    part.querySelector("[data-credit]")?.replaceChildren(credit);
    showProgress();
  };
  const record = new Autosave(part, collection, { id: part.dataset.id, revision: Number(part.dataset.revision), onSaved });
  records.push(record);
  return record;
}

// For a change that alters which questions there are, or many answers at once.
async function changeAndReload(change, place, complain) {
  const saved = await Promise.all([...records, ...attachments].map((each) => each.save()));
  if (saved.includes(false)) return complain("An answer or a file is not saved yet. Settle that first.");
  const { ok, data } = await change();
  if (!ok) return complain(reasons(data));
  history.replaceState(null, "", `#${place(data)}`);
  location.reload();
}

function onSubmit(asking, change, place) {
  asking.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(asking));
    changeAndReload(() => change(typed), place, (text) => {
      asking.querySelector(".t-error").textContent = text;
      asking.querySelector("button").ariaBusy = "false";
    });
  });
}

function offerFollowUp(asking, address) {
  const creation = new Creation(address);
  const add = async (typed) => {
    const answer = await creation.send(typed);
    // It may have been added in those words, and a question cannot be reworded.
    asking.elements.question.readOnly = creation.wasSent;
    return answer;
  };
  onSubmit(asking, add, (added) => `answer-${added.id}`);
}

async function pin(record, box, wanted) {
  const { ok, data } = box.dataset.pin
    ? await send("PATCH", `${api.pins}${box.dataset.pin}/`, { removed: !wanted })
    : await send("POST", api.pins, { answer: Number(record.id), offer: box.dataset.offer });
  record.sending = false;
  if (ok) box.dataset.pin = data.id;
  else box.checked = !wanted;
  record.show(ok ? "Saved" : "Not saved", ...(ok ? [] : [reasons(data)]));
}

function onKey(question, event) {
  if (event.target.type !== "radio" || event.ctrlKey || event.metaKey || event.altKey) return;
  const choice = question.querySelectorAll("[type=radio]")[Number(event.key) - 1];
  const open = questions.filter((each) => each.querySelector("[type=radio]:enabled"));
  const neighbour = open[open.indexOf(question) + { j: 1, k: -1 }[event.key.toLowerCase()]];
  if (choice) {
    choice.focus();
    choice.click();
  } else if (neighbour) {
    history.replaceState(null, "", `#${neighbour.id}`);
    showStep();
  }
}

for (const question of questions) {
  const record = autosave(question, api.answers);
  const address = `${api.answers}${record.id}/`;
  question.addEventListener("keydown", (event) => onKey(question, event));
  question.addEventListener("change", ({ target }) => {
    if (target.type === "radio") {
      question.querySelector("[data-confirm]")?.remove();
      showWarning(question);
    } else if (target.type === "checkbox") {
      const wanted = target.checked;
      // In the record's own queue, so that quick clicks keep their order and leaving the page waits for them.
      record.sending = true;
      record.queue = record.queue.then(() => pin(record, target, wanted));
    }
  });
  question.addEventListener("click", ({ target }) => {
    if (target.matches("[data-confirm]")) {
      question.querySelector(`[type=radio][value=${target.dataset.confirm}]`).click();
      focusOn(question);
    }
    if (target.matches("[data-remove]")) {
      const remove = () => send("PATCH", address, { removed: true });
      changeAndReload(remove, () => question.closest("[data-step]").id, (text) => record.show("Not removed", text));
    }
  });
  offerFollowUp(question.querySelector("[data-follow-up]"), `${address}follow-up/`);
  showWarning(question);
}
for (const phase of form.querySelectorAll("[data-phase]")) {
  const skip = ({ reason }) => send("POST", `${api.audits}${api.audit}/skip-phase/`, { phase: phase.dataset.phase, reason });
  onSubmit(phase.querySelector("[data-skip]"), skip, () => phase.id);
}
for (const button of form.querySelectorAll("[data-opens]")) {
  const asking = button.parentElement.nextElementSibling;
  button.addEventListener("click", () => {
    button.ariaExpanded = asking.hidden;
    asking.hidden = !asking.hidden;
    asking.querySelector("input").focus();
  });
}
autosave(form.querySelector("#conclusion"), api.audits);
addEventListener("hashchange", () => showStep(true));
showProgress();
showStep(false);
