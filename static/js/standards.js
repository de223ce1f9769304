// The standard editor: adds criteria, and shows only the fields that the standard and each statistic use.
const editor = document.getElementById("standard-editor");
const BOUND_FIELDS = ["first", "second", "third", "fourth"];
const NUMERALS = ["I", "II", "III", "IV"];

function updateFields() {
  const classCount = editor.elements.classes.value.split("\n").filter((line) => line.trim()).length;
  for (const name of ["classes_tr", "target_class"]) {
    editor.elements[name].closest(".fields > div").hidden = !classCount && !editor.elements.classes_tr.value;
  }
  for (const criterion of editor.querySelectorAll(".criterion")) {
    const getField = (name) => criterion.querySelector(`[data-field=${name}]`);
    const getInput = (name) => getField(name).querySelector("input, select");
    const unit = getInput("parameter").selectedOptions[0].dataset.unit;
    BOUND_FIELDS.forEach((name, index) => {
      const label = getField(name).querySelector("label");
      label.dataset.text ??= label.textContent;
      label.textContent = (classCount ? NUMERALS[index] : label.dataset.text) + (unit ? ` (${unit})` : "");
      getField(name).hidden = index >= Math.max(classCount - 1, 1) && !getInput(name).value;
    });
    getField("group").hidden = !classCount;
    getField("argument").hidden =
      !/^(rolling|percentile|exceedance)/.test(getInput("statistic").value) && !getInput("argument").value;
  }
}

document.getElementById("add-criterion").addEventListener("click", () => {
  const total = editor.elements["criteria-TOTAL_FORMS"];
  const html = document.getElementById("empty-criterion").innerHTML.replaceAll("__prefix__", total.value++);
  document.getElementById("criteria").insertAdjacentHTML("beforeend", html);
  updateFields();
});
editor.addEventListener("change", updateFields);
updateFields();
