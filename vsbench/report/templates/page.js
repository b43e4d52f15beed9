// A heading sorts its table. Rows stay in their blocks, and empty cells go last.
for (const heading of document.querySelectorAll("thead th")) heading.onclick = () => {
  const named = heading.classList.contains("name"), before = heading.getAttribute("aria-sort");
  const up = before ? before === "descending" : named;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", up ? "ascending" : "descending");

  const text = row => row.cells[heading.cellIndex].dataset.sort ?? row.cells[heading.cellIndex].textContent;
  const order = (a, b) => named ? a.localeCompare(b, "en", {numeric: true}) : parseFloat(a) - parseFloat(b);
  for (const body of heading.closest("table").tBodies) {
    const rows = [...body.querySelectorAll("tr:not(.block)")];
    body.append(...rows.sort((a, b) => !text(a) - !text(b) || (up ? 1 : -1) * order(text(a), text(b))));
  }
};
