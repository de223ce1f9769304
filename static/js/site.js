// Small behaviours that any page can ask for in its markup.

// <select data-submit> sends its form when it changes. Arrow keys and typing change a closed menu at
// every step, so then it waits for Enter or for the focus to leave.
let isKeyboardSelection = false;
let pendingControl = null;
function submitForm(control) {
  pendingControl = null;
  control.form.requestSubmit();
}
document.addEventListener("keydown", ({ target, key }) => {
  isKeyboardSelection = target.matches("select") && !["Enter", " ", "Tab"].includes(key);
  if (key === "Enter" && target === pendingControl) submitForm(target);
});
for (const type of ["keyup", "pointerdown"]) document.addEventListener(type, () => (isKeyboardSelection = false));
document.addEventListener("focusout", ({ target }) => target === pendingControl && submitForm(target));
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submit]")) return;
  if (isKeyboardSelection) pendingControl = target;
  else submitForm(target);
});

// <button data-print> prints the page.
document.addEventListener("click", ({ target }) => target.matches("[data-print]") && print());

// <form data-confirm="Question?"> asks first.
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The server applies a repeated submission once. Ignoring the second click of a double click also keeps
// the first response, which may hold something that is shown once.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button, input");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
});

// A page restored from history has a used CSRF token. A new field makes its forms new submissions.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  for (const token of document.querySelectorAll("[name=csrfmiddlewaretoken]")) {
    token.form.elements.restored_at?.remove();
    token.after(Object.assign(document.createElement("input"), { type: "hidden", name: "restored_at", value: Date.now() }));
  }
});

// <a data-back> goes back through history if that leads to its address, which keeps what was typed there.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-back]");
  if (!link || link.href !== document.referrer || history.length < 2) return;
  event.preventDefault();
  history.back();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
});

// <table data-sortable> sorts by any column: by a cell's data-value, or else by its text.
function makeSortable(table) {
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const headings = [...table.tHead.rows[table.tHead.rows.length - 1].cells];
  headings.forEach((heading, column) => {
    if (!heading.textContent.trim() || heading.querySelector("button, input")) return;
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const keyed = [...table.tBodies[0].rows].map((row) => {
        const cell = row.cells[column];
        const text = cell?.dataset.value ?? cell?.textContent.trim() ?? "";
        return { row, text, number: Number(text.replace(",", ".").replace(/[%<>\s]/g, "")), isEmpty: ["", "–"].includes(text) };
      });
      const numeric = heading.matches(".num");
      const isMissing = (key) => key.isEmpty || (numeric && Number.isNaN(key.number));
      keyed.sort((a, b) => isMissing(a) - isMissing(b) || sign * (numeric ? a.number - b.number : collator.compare(a.text, b.text)));
      table.tBodies[0].append(...keyed.map((key) => key.row));
    });
  });
}

// Every table downloads, as it is shown. One that the server can give in full names that address in
// data-download, and one that only lays out a form says data-download="no".
function formatTableAsCsv(table, separator) {
  const grid = [...table.rows].map(() => []);
  [...table.rows].forEach((row, top) => {
    for (const cell of row.cells) {
      let text = cell.textContent.replace(/\s+/g, " ").trim().replace(/^–$/, "");
      if (/^'*[=+\-@]/.test(text) && !/^[+-][\d.,]+%?$/.test(text)) text = `'${text}`; // or a spreadsheet would run it
      let left = 0;
      while (grid[top][left] !== undefined) left++;
      for (const line of grid.slice(top, top + cell.rowSpan)) {
        for (let step = 0; step < cell.colSpan; step++) line[left + step] = step ? "" : `"${text.replaceAll('"', '""')}"`;
      }
    }
  });
  return grid.map((line) => `${line.join(separator)}\r\n`).join("");
}

function addDownloadControl(table) {
  const address = table.dataset.download;
  const container = table.closest(".table-scroll") ?? table;
  if (address === "no" || container.nextElementSibling?.matches(".table-download")) return;
  const settings = JSON.parse(document.getElementById("script-settings").textContent);
  const control = Object.assign(document.createElement(address ? "a" : "button"), { className: "table-download", textContent: settings.download });
  container.after(control);
  if (address) return control.setAttribute("href", address);
  control.type = "button";
  control.addEventListener("click", () => {
    // Spreadsheets need the byte-order mark to read UTF-8, and semicolons where the decimal mark is a comma.
    const file = new Blob(["\ufeff", formatTableAsCsv(table, settings.format.decimal === "," ? ";" : ",")], { type: "text/csv" });
    const title = (table.closest("section")?.querySelector("h2") ?? document.querySelector("h1")).textContent;
    const download = `${title.trim().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "")}.csv`;
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download }).click();
  });
}

htmx.onLoad((root) => {
  root.querySelectorAll("main table").forEach(addDownloadControl);
  root.querySelectorAll("table[data-sortable]").forEach(makeSortable);
  // A table that scrolls sideways must be within the keyboard's reach.
  for (const container of root.querySelectorAll(".table-scroll")) if (container.scrollWidth > container.clientWidth) container.tabIndex = 0;
  root.querySelector("main .tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
});

// A part that htmx keeps fresh shows its [data-offline] notice while the server cannot answer.
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  const notice = target.querySelector("[data-offline]");
  if (notice) notice.hidden = detail.xhr.status > 0 && detail.xhr.status < 500;
});
