// The map of stations, from the JSON that assessment/maps.py puts in #map-data.
(() => {
  const element = document.getElementById("station-map");
  if (!element) return;
  const MAX_LABELLED_MARKERS = 120; // with more in view, stations are dots whose size tells their level too
  const MAX_CODE_LENGTH = 12;
  const FIELDS = ["latitude", "longitude", "code", "name", "level", "mark", "dormant", "latest", "classification", "chance"];
  const language = document.documentElement.lang === "en" ? "en-GB" : document.documentElement.lang;
  const map = baseMap(element, []);
  const markers = L.layerGroup().addTo(map);
  let data, sites, fittedPositions;

  // Stations at one position, such as a lake's surface and bottom, share the marker of the worst.
  function loadStations() {
    data = JSON.parse(document.getElementById("map-data").textContent);
    const worstFirst = (a, b) => a.dormant - b.dormant || b.level - a.level || b.mark - a.mark || 0;
    const stations = data.points.map((point) => Object.fromEntries(FIELDS.map((name, i) => [name, point[i]])));
    const byPosition = new Map();
    for (const station of stations.sort(worstFirst)) {
      const key = `${station.latitude} ${station.longitude}`;
      if (!byPosition.has(key)) byPosition.set(key, { position: L.latLng(station.latitude, station.longitude), stations: [] });
      byPosition.get(key).stations.push(station);
    }
    sites = [...byPosition.values()];
    const positions = [...byPosition.keys()].sort().join();
    if (sites.length && positions !== fittedPositions) map.fitBounds(sites.map((site) => site.position), { padding: [30, 30], maxZoom: 12, animate: false });
    fittedPositions = positions;
    drawMarkers();
  }

  function formatLatest([qualifier, value, day, kind]) {
    const amount = `${qualifier} ${value.toLocaleString(language)} mg/L`.trim();
    const date = new Date(day).toLocaleDateString(language, { dateStyle: "medium", timeZone: "UTC" });
    return [amount, data.kinds[kind], date].filter(Boolean).join(", ");
  }

  function buildPopupEntry({ code, name, latest, classification, chance }) {
    const box = textNode("", "div", { className: "popup" });
    const href = data.url.replace("CODE", encodeURIComponent(code));
    const facts = [latest && formatLatest(latest), classification, chance];
    box.append(textNode(name || code, "a", { href }));
    facts.forEach((fact, i) => fact && box.append(textNode(`${data.labels[i]}: ${fact}`, "div")));
    document.dispatchEvent(new CustomEvent("station-map:popup", { detail: { code, box } }));
    return box;
  }

  function openPopup(site) {
    const content = document.createElement("div");
    content.append(...site.stations.map(buildPopupEntry));
    L.popup({ maxHeight: 240, offset: [0, -4] }).setLatLng(site.position).setContent(content).openOn(map);
  }

  // Reserves a box around a screen point, unless it overlaps one in `reservedBoxes`.
  function reserveBox(reservedBoxes, { x, y }, halfWidth, halfHeight) {
    const box = L.bounds([x - halfWidth, y - halfHeight], [x + halfWidth, y + halfHeight]);
    return !reservedBoxes.some((other) => other.overlaps(box)) && reservedBoxes.push(box);
  }

  // The worst stations get a pin with their figure, and then their code, for as long as there is room.
  function drawMarkers() {
    const view = map.getBounds().pad(0.2);
    const visible = sites.filter((site) => view.contains(site.position));
    const rated = visible.filter(({ stations: [worst] }) => worst.level && !worst.dormant);
    const getScreenPoint = (site) => map.latLngToContainerPoint(site.position);
    const reservedBoxes = [];
    const pinned = new Set(visible.length > MAX_LABELLED_MARKERS ? [] : rated.filter((site) => reserveBox(reservedBoxes, getScreenPoint(site), 10, 10)));
    const edge = themeColour("edge");
    const fills = [0, 1, 2, 3, 4, 5].map((level) => themeColour(`${data.colour}-${level}`));
    markers.clearLayers();
    for (const site of visible) {
      const { level, mark, dormant, name, code } = site.stations[0];
      if (pinned.has(site)) {
        const html = textNode(mark);
        const side = code.length <= MAX_CODE_LENGTH && [1, -1].find((sign) => reserveBox(reservedBoxes, getScreenPoint(site).add([0, 21 * sign]), 4 * code.length, 7));
        if (side) html.append(textNode(code, "small", { className: side > 0 ? "under" : "over" }));
        const icon = L.divIcon({ className: `level pin ${data.colour}-${level}`, html, iconSize: [26, 26] });
        site.marker = L.marker(site.position, { icon, keyboard: false, zIndexOffset: 1000 * level });
      } else {
        const rank = dormant ? 0 : level;
        const radius = (visible.length > MAX_LABELLED_MARKERS ? 1.6 : 3.5) + 1.1 * rank;
        site.marker = L.circleMarker(site.position, { radius, color: edge, weight: 0.7, fillColor: fills[rank], fillOpacity: 1 });
      }
      site.marker.bindTooltip(() => textNode(name || code), { direction: "top", offset: [0, -10] }).on("click", () => openPopup(site));
    }
    document.dispatchEvent(new CustomEvent("station-map:draw", { detail: { sites: visible, layer: markers } }));
    for (const site of visible.reverse()) site.marker.addTo(markers); // the worst on top
    document.getElementById("overlap-hint")?.toggleAttribute("hidden", pinned.size === rated.length);
  }

  function addLayers() {
    if (!data.layers.length) return;
    map.createPane("rivers").style.zIndex = 350;
    const style = { pane: "rivers", renderer: L.canvas({ pane: "rivers" }), color: themeColour("series-6"), weight: 2, opacity: 0.6, fillOpacity: 0.12 };
    const control = L.control.layers(null, null, { collapsed: false }).addTo(map);
    for (const { name, url, is_visible: isVisible } of data.layers) {
      const layer = L.geoJSON(null, { style, interactive: false, pointToLayer: (_, position) => L.circleMarker(position, { ...style, radius: 3 }) });
      layer.once("add", () => fetch(url).then((response) => response.json()).then((shapes) => layer.addData(shapes)).catch(() => {}));
      control.addOverlay(layer, textNode(name).innerHTML);
      if (isVisible) layer.addTo(map);
    }
  }

  // A row of the list points at its station.
  function showRowTooltip({ target }) {
    const code = target.closest?.("tr[data-code]")?.dataset.code;
    if (code === undefined && element.contains(target)) return;
    for (const site of sites) {
      if (!site.marker || !markers.hasLayer(site.marker)) continue;
      if (site.stations.some((station) => station.code === code)) site.marker.openTooltip();
      else if (site.marker.isTooltipOpen()) site.marker.closeTooltip();
    }
  }

  document.addEventListener("DOMContentLoaded", drawMarkers); // for the listeners of later scripts
  loadStations();
  addLayers();
  map.on("moveend", drawMarkers);
  document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "legend" && loadStations());
  document.addEventListener("mouseover", showRowTooltip);
  document.addEventListener("focusin", showRowTooltip);
})();
