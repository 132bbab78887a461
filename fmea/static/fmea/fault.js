// Shows only the fields that the chosen fault asks for.
import { element } from "../tenure/autosave.js";

const faults = JSON.parse(document.querySelector("#faults").textContent);
const choice = document.querySelector("[name=drill_fault]");
const inputs = ["drill_column", "drill_detail", "drill_size"].map((name) => document.querySelector(`[name=${name}]`));
const hints = inputs.map((input) => input.parentNode.appendChild(element("div", { className: "t-soft t-small" })));

function show() {
  const asks = faults[choice.value] ?? { columns: [] };
  inputs.forEach((input, at) => {
    input.parentNode.hidden = !asks[input.name];
    hints[at].textContent = typeof asks[input.name] === "string" ? asks[input.name] : "";
  });
  for (const option of inputs[0].options ?? []) option.disabled = option.value !== "" && !asks.columns.includes(option.value);
}

choice.addEventListener("change", () => {
  // A size or detail means something else for another fault.
  inputs[1].value = inputs[2].value = "";
  show();
});
show();
