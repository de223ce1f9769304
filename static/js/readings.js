// The Readings tab: range buttons, and the selection of a range to correct. charts.js loads each range.
(() => {
  const DAY_MS = 86_400_000;
  const section = document.getElementById("readings");
  const figure = section.querySelector("figure.chart");
  const form = document.getElementById("range-correction");

  // Axis times are on the station's clock. They are parsed as UTC, so the browser's zone has no effect.
  const parseTime = (text) => figure._fullLayout.xaxis.r2l(text);
  const formatTime = (milliseconds) => new Date(milliseconds).toISOString().slice(0, 16);
  const getRange = () => figure.layout.xaxis.range.map(parseTime);
  const setRange = (...range) => Plotly.relayout(figure, { "xaxis.range": range.map(formatTime) });
  const getDragMode = () => section.querySelector("[name=dragmode]:checked")?.value ?? "zoom";

  function getRecordEnd() {
    const lastTimes = figure.data.map((trace) => parseTime(trace.x.at(-1)));
    return (Math.floor((lastTimes.length ? Math.max(...lastTimes) : Date.now()) / DAY_MS) + 1) * DAY_MS;
  }

  function showDays(dayCount) {
    if (!dayCount) return Plotly.relayout(figure, { "xaxis.autorange": true });
    // The whole record ends with its last day, which the daily traces draw at 00:00.
    const end = figure.layout.xaxis.autorange ? getRecordEnd() : getRange()[1];
    setRange(end - dayCount * DAY_MS, end);
  }

  function shiftRange(direction) {
    const [start, end] = getRange();
    setRange(start + direction * (end - start), end + direction * (end - start));
  }

  function drawSelection() {
    const [x0, x1] = [form?.since.value, form?.until.value];
    const color = getComputedStyle(figure).getPropertyValue("--series-3");
    const selection = { name: "selection", type: "rect", yref: "paper", y0: 0, y1: 1, x0, x1 };
    const shapes = (figure.layout.shapes ?? []).filter((shape) => shape.name !== selection.name);
    if (x0 && x1) shapes.push({ ...selection, fillcolor: color, opacity: 0.2, line: { width: 0 } });
    return Plotly.relayout(figure, { shapes, selections: [], dragmode: getDragMode(), selectdirection: "h" });
  }

  function selectRange(event) {
    if (!event?.range) return;
    const [start, end] = event.range.x.map(parseTime).sort((a, b) => a - b);
    [form.since.value, form.until.value] = [start, end].map(formatTime);
    drawSelection().then(() => Plotly.restyle(figure, { selectedpoints: null }));
  }

  function setRangeParams(url, range) {
    for (const name of ["since", "until"]) range[name] ? url.searchParams.set(name, range[name]) : url.searchParams.delete(name);
    return url;
  }

  figure.addEventListener("chart:drawn", () => figure.on("plotly_selected", selectRange), { once: true });
  figure.addEventListener("chart:drawn", drawSelection);
  figure.addEventListener("chart:loaded", ({ detail }) => {
    section.querySelector("[data-load-error]").hidden = detail.isLoaded;
    const link = section.querySelector("[data-range-link]");
    link.href = setRangeParams(new URL(link.href), detail.range);
    history.replaceState(null, "", setRangeParams(new URL(location), detail.range));
  });
  section.addEventListener("click", ({ target: { dataset } }) => {
    if (!("drawn" in figure.dataset)) return;
    if ("days" in dataset) showDays(Number(dataset.days));
    if ("shift" in dataset) shiftRange(Number(dataset.shift));
  });
  for (const element of [section, form]) element?.addEventListener("change", () => "drawn" in figure.dataset && drawSelection());
})();
