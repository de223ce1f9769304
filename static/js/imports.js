for (const form of document.querySelectorAll("form[data-upload]")) {
  const box = form.querySelector(".drop");
  const status = form.querySelector("[role=status]");
  box?.addEventListener("dragenter", () => box.classList.add("over"));
  for (const event of ["dragleave", "drop"]) box?.addEventListener(event, () => box.classList.remove("over"));
  form.addEventListener("submit", () => status && (status.hidden = false));
  // Coming back to the page, the same file must be a change again.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) form.reset();
    if (persisted && status) status.hidden = true;
  });
}

// The page holds the list of meanings once, however many columns the file has.
for (const select of document.querySelectorAll("select[data-meaning]")) {
  const selected = select.value;
  const options = document.getElementById("meanings").content.cloneNode(true);
  if (select.dataset.meaning === "row") {
    options.querySelectorAll('[data-kind=role] :not([value="role:ignore"])').forEach((option) => option.remove());
  }
  if ([...options.querySelectorAll("option")].some((option) => option.value === selected)) select.replaceChildren();
  select.append(options);
  select.value = selected;
  select.addEventListener("change", () => {
    const unitInput = select.closest("tr").querySelector("input");
    if (unitInput) unitInput.hidden = select.value.startsWith("role:");
  });
}

// Once an option changes, the preview is stale, so the update button replaces the import button.
const update = document.querySelector("[data-when-changed]");
if (update) {
  update.hidden = true;
  update.form.addEventListener("input", ({ target }) => {
    if (target.name === "conflicts") return; // applied on importing, so the preview stays valid
    update.hidden = false;
    update.classList.add("primary");
    update.form.elements.confirm.hidden = true;
  });
}
