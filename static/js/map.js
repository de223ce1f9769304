// The base map: tiles where they can be had, over outlines that are always there.
// A page's own script calls baseMap(element, [[latitude, longitude], ...]) and adds its layers.

function themeColour(name) {
  return getComputedStyle(document.querySelector(".map")).getPropertyValue(`--${name}`).trim();
}

// Leaflet reads a string as HTML, so users' text goes to tooltips and pop-ups through this.
function textNode(text, tag = "span", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// OpenStreetMap's attribution guidelines require a link to its copyright page.
function formatAttribution(text) {
  const link = textNode("OpenStreetMap", "a", { href: "https://www.openstreetmap.org/copyright" });
  return textNode(text).innerHTML.replace("OpenStreetMap", link.outerHTML);
}

function baseMap(element, points) {
  const settings = JSON.parse(document.getElementById("script-settings").textContent);
  const map = L.map(element, { preferCanvas: true, zoomControl: false, maxZoom: 17, zoomSnap: 0.25 });
  L.control.zoom(settings.zoom).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);
  map.attributionControl.setPrefix(false).addAttribution("Natural Earth");
  if (points.length) map.fitBounds(points, { padding: [40, 40], maxZoom: 12 });
  else map.setView([30, 10], 2);

  map.createPane("outlines").style.zIndex = 150;
  const renderer = L.canvas({ pane: "outlines" });
  const styles = {
    land: { stroke: false, fillColor: themeColour("land"), fillOpacity: 1 },
    lakes: { stroke: false, fillColor: themeColour("water"), fillOpacity: 1 },
    rivers: { color: themeColour("water"), weight: 1.5 },
    borders: { color: themeColour("edge"), weight: 0.6 },
  };
  fetch(settings.outlines)
    .then((response) => response.json())
    .then((outlines) => {
      L.geoJSON(outlines, { renderer, interactive: false, style: (feature) => styles[feature.id] }).addTo(map);
    })
    .catch(() => {}); // the reader left the page first
  if (settings.tiles) L.tileLayer(settings.tiles, { attribution: formatAttribution(settings.attribution) }).addTo(map);
  return map;
}
