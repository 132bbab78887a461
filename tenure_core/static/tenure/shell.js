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
