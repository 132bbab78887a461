// Shows that a form is on its way, and ignores the second click of a double click.
// A download leaves the page in place with no event to say so, which is why the button comes back after a while.
const BUSY_MILLISECONDS = 8000;

addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!button?.matches(".t-button")) return;
  if (button.ariaBusy === "true") return event.preventDefault();
  button.ariaBusy = "true";
  setTimeout(() => (button.ariaBusy = "false"), BUSY_MILLISECONDS);
});

// A form that was left open may have outlived its session, and the way through the sign-in page would lose its text.
const SURELY_SIGNED_IN_MILLISECONDS = 60_000;
const requests = new URL("requests.js", document.currentScript.src);
let signedInAt = Date.now();

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const isLate = Date.now() - signedInAt > SURELY_SIGNED_IN_MILLISECONDS;
  if (!isLate || event.defaultPrevented || !form.elements.form_key || !document.getElementById("logout-form")) return;
  event.preventDefault();
  const { readyToPost } = await import(requests);
  await readyToPost();
  signedInAt = Date.now();
  if (submitter) submitter.ariaBusy = "false";
  form.requestSubmit(submitter);
});

// Back fetches a page anew. Its forms get the key that they had, by which the server knows one that it has carried out.
document.addEventListener("DOMContentLoaded", () => {
  const inputs = document.querySelectorAll("[name=form_key]");
  if (!inputs.length) return;
  const isReturn = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const formKey = (isReturn && history.state?.formKey) || inputs[0].value;
  for (const input of inputs) input.value = formKey;
  history.replaceState({ ...history.state, formKey }, "");
});

// Unfold takes every file input for its own widget and writes into the nearest text input, unless this is set.
document.addEventListener("DOMContentLoaded", () => {
  for (const input of document.querySelectorAll(".t [type=file]")) input.hasChangeListener = true;
});

// The way to a fresh login, and a signature's form on its way back.
document.addEventListener("DOMContentLoaded", () => document.querySelector("[data-presses-itself]")?.click());

// Typing is not idleness, but the server cannot see it. Without this, a long text could be lost to the session's end.
const REPORT_MILLISECONDS = 120_000;
let reportedAt = Date.now();

addEventListener("input", () => {
  if (Date.now() - reportedAt < REPORT_MILLISECONDS || !document.getElementById("logout-form")) return;
  reportedAt = Date.now();
  fetch("/api/v1/", { method: "HEAD" }).catch(() => {});
});

// A form in another tab may be waiting for this person to sign in again.
document.addEventListener("DOMContentLoaded", () => {
  if (document.getElementById("logout-form")) new BroadcastChannel("tenure-page-opened").postMessage(null);
});

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  // Browsers give no clipboard to a page that came over plain HTTP from another machine.
  await navigator.clipboard?.writeText(text.textContent);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

// A long list of tick boxes gets a search box.
const LONG_LIST = 10;

document.addEventListener("DOMContentLoaded", () => {
  for (const list of document.querySelectorAll(".t-field .t-options")) {
    const boxes = [...list.querySelectorAll("[type=checkbox]")];
    if (boxes.length <= LONG_LIST) continue;
    list.insertAdjacentHTML("beforebegin", `<div class="t-row t-narrowing">
      <input type="search" aria-label="Narrow the list" placeholder="Narrow the list">
      <button type="button" class="t-button">Tick those shown</button></div>`);
    const [search, tick] = list.previousElementSibling.children;
    const matches = (box) => box.labels[0].textContent.toLowerCase().includes(search.value.toLowerCase());
    search.addEventListener("input", () => boxes.forEach((box) => (box.labels[0].hidden = !matches(box))));
    search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    tick.addEventListener("click", () => boxes.filter(matches).forEach((box) => (box.checked = true)));
  }
});

// An element marked data-poll says what the page waits for. It follows the server's, and once that is gone the page reloads.
const POLL_MILLISECONDS = 3000;
let hasTyped = false;

addEventListener("input", () => (hasTyped = true));

async function poll(note) {
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response && response.status < 500) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-poll]");
    if (!fresh && !hasTyped) return location.reload();
    if (!fresh) return (note.innerHTML = 'It has finished. <a href="">Load the page again</a> to see the result.');
    if (fresh.innerHTML !== note.innerHTML) note.replaceChildren(...fresh.childNodes);
  }
  setTimeout(poll, POLL_MILLISECONDS, note);
}

document.addEventListener("DOMContentLoaded", () => {
  const note = document.querySelector("[data-poll]");
  if (!note) return;
  note.role = "status";
  setTimeout(poll, POLL_MILLISECONDS, note);
});
