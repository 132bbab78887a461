// Shows what other limits would do as soon as one changes. The button does the same by loading the page.
const form = document.getElementById("limits");
const parts = () => document.querySelectorAll("[data-refreshed]");
let asked = 0;

form.addEventListener("change", async (event) => {
  if (event.target.name === "reason") return;
  const turn = ++asked;
  const body = new URLSearchParams(new FormData(form));
  body.set("try", "");
  parts().forEach((part) => part.setAttribute("aria-busy", "true"));
  const html = await fetch(location.href, { method: "POST", body }).then((response) => response.text(), () => "");
  if (turn !== asked) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  // Old figures must not pass for those of the new limits, so the page itself shows what went wrong.
  if (!page.getElementById("trade")) return document.getElementById("try").click();
  parts().forEach((part) => part.replaceWith(page.getElementById(part.id) ?? part));
});
