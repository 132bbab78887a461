// Narrows a long table of columns, and gives all that are shown one type or role.
const tools = document.getElementById("column-tools");
const { search, only, count, type, role } = Object.fromEntries(
  [...tools.querySelectorAll("[data-tool]")].map((tool) => [tool.dataset.tool, tool]),
);
const columns = [...document.querySelectorAll("#columns tbody tr")].map((row) => {
  const [type, role] = row.querySelectorAll("select");
  return { row, type, role, name: row.cells[0].textContent.toLowerCase() };
});

function narrow() {
  const words = search.value.trim().toLowerCase();
  for (const { row, name, role } of columns) {
    row.hidden = !name.includes(words) || (only.value !== "" && role.value !== only.value);
  }
  const shown = columns.filter(({ row }) => !row.hidden).length;
  count.textContent = `${shown.toLocaleString("en")} of ${columns.length.toLocaleString("en")} columns`;
}

search.addEventListener("input", narrow);
search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
only.addEventListener("change", narrow);
tools.querySelector("button").addEventListener("click", () => {
  for (const column of columns.filter(({ row }) => !row.hidden)) {
    column.type.value = type.value || column.type.value;
    column.role.value = role.value || column.role.value;
  }
});
narrow();
