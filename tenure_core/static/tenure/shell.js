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

// Unfold takes every file input for its own widget and writes into the nearest text input, unless this is set.
document.addEventListener("DOMContentLoaded", () => {
  for (const input of document.querySelectorAll(".t [type=file]")) input.hasChangeListener = true;
});

// A signature's form, on its way back from a fresh login.
document.addEventListener("DOMContentLoaded", () => document.querySelector("[data-presses-itself]")?.click());

// Typing is not idleness, but the server cannot see it. Without this, a long text could be lost to the session's end.
const REPORT_MILLISECONDS = 120_000;
let reportedAt = Date.now();

addEventListener("input", () => {
  if (Date.now() - reportedAt < REPORT_MILLISECONDS || !document.getElementById("logout-form")) return;
  reportedAt = Date.now();
  fetch("/api/v1/", { method: "HEAD" }).catch(() => {});
});
