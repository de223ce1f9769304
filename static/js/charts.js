// Draws every <figure class="chart"> from the JSON inside it. Plotly loads only when there is one.
(() => {
  const settings = JSON.parse(document.getElementById("script-settings").textContent);
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const sources = new WeakMap();
  const rangeRequests = new WeakMap();
  let loading;

  function loadPlotly() {
    loading ??= new Promise((resolve) => {
      const script = Object.assign(document.createElement("script"), { src: settings.plotly });
      script.addEventListener("load", () => {
        const { dictionary, format } = settings;
        Plotly.register({ moduleType: "locale", name: "page", dictionary, format });
        resolve(Plotly);
      });
      document.head.append(script);
    });
    return loading;
  }

  function parseWithTheme(text, figure) {
    const style = getComputedStyle(figure);
    return JSON.parse(text, (key, value) =>
      typeof value === "string" && /^var\(--[\w-]+\)$/.test(value) ? style.getPropertyValue(value.slice(4, -1)).trim() : value,
    );
  }

  const axis = { gridcolor: "var(--sunken)", linecolor: "var(--line)", zeroline: false, automargin: true, title: { standoff: 8 } };
  const template = JSON.stringify({
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "var(--muted)" },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      colorway: ["var(--accent)", ...[2, 3, 4, 5, 6].map((n) => `var(--series-${n})`), "var(--muted)", "var(--ink)"],
      margin: { l: 8, r: 8, t: 24, b: 8 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
      hoverlabel: { bgcolor: "var(--card)", bordercolor: "var(--line)", font: { color: "var(--ink)" }, namelength: -1 },
      modebar: { bgcolor: "var(--card)", color: "var(--edge)", activecolor: "var(--accent)", orientation: "v" },
      // On a touch screen, dragging must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: { ...axis, showline: true },
      yaxis: axis,
    },
  });
  const config = {
    responsive: true,
    displaylogo: false,
    showSendToCloud: false,
    locale: "page",
    modeBarButtons: [["toImage", "resetScale2d"]],
  };

  // On a phone a legend takes several lines, which would otherwise come out of the plot.
  function resizeForLegend(figure) {
    const extra = (figure.querySelector(".legend")?.getBoundingClientRect().height ?? 0) - 30;
    if (extra < 30) return;
    figure.style.height = `${figure.clientHeight + extra}px`;
    Plotly.Plots.resize(figure);
  }

  async function drawFigure(figure) {
    const library = await loadPlotly();
    if (!figure.isConnected) return;
    const { data, layout, link, source } = parseWithTheme(sources.get(figure), figure);
    // By default a double click returns to the first range drawn, which need not be the whole record.
    const doubleClick = source || rangeRequests.has(figure) ? "autosize" : "reset+autosize";
    await library.react(figure, data, { ...layout, template: parseWithTheme(template, figure) }, { ...config, doubleClick });
    if (figure.dataset.drawn === undefined) {
      resizeForLegend(figure);
      // A figure's `link` is an address that ends where a clicked point's day belongs.
      if (link) figure.on("plotly_click", ({ points }) => location.assign(link + encodeURIComponent(String(points[0].x).slice(0, 10))));
      // A figure's `source` is an address that gives the figure of the range `since` to `until`.
      if (source) figure.on("plotly_relayout", (changes) => Object.keys(changes).some(isRangeKey) && loadRange(figure, source));
    }
    figure.dataset.drawn = "";
    figure.dispatchEvent(new Event("chart:drawn"));
  }

  const isRangeKey = (key) => /^xaxis\.(auto)?range/.test(key);
  // Plotly shortens midnight to a date, which as `until` would include the whole day.
  const formatAxisTime = (text) => (text.length > 10 ? text.slice(0, 19).replace(" ", "T") : `${text}T00:00`);

  async function loadRange(figure, source) {
    const { autorange, range: ends } = figure.layout.xaxis;
    const range = autorange ? {} : { since: formatAxisTime(ends[0]), until: formatAxisTime(ends[1]) };
    rangeRequests.get(figure)?.abort();
    const request = new AbortController();
    rangeRequests.set(figure, request);
    let isLoaded = false;
    try {
      const response = await fetch(`${source}&${new URLSearchParams(range)}`, { signal: request.signal });
      if (!response.ok) throw new Error(response.statusText);
      sources.set(figure, JSON.stringify(await response.json()));
      await drawFigure(figure);
      isLoaded = true;
    } catch {
      if (request.signal.aborted) return;
    }
    figure.dispatchEvent(new CustomEvent("chart:loaded", { detail: { range, isLoaded } }));
  }

  function drawNewFigures() {
    for (const script of document.querySelectorAll("figure.chart > script")) {
      const figure = script.parentElement;
      sources.set(figure, script.textContent);
      script.remove();
      drawFigure(figure);
    }
  }

  drawNewFigures();
  document.addEventListener("htmx:afterSwap", drawNewFigures);
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => sources.has(target) && window.Plotly?.purge(target));
  dark.addEventListener("change", () => document.querySelectorAll("figure.chart").forEach(drawFigure));
})();
