// A surface's bands, under its stations, which are coloured on the same scale.
(() => {
  const { stations, fits, levels } = JSON.parse(document.getElementById("surface").textContent);
  const map = baseMap(document.querySelector(".map"), stations.map((station) => [station.latitude, station.longitude]));
  const formatNumber = new Intl.NumberFormat(document.documentElement.lang, { maximumSignificantDigits: 6 }).format;

  // From pale yellow to dark blue. Lightness falls steadily, so the order shows without colour vision too.
  const bandCount = levels.length - 1;
  function getBandColour(band) {
    const fraction = band / Math.max(bandCount - 1, 1);
    return `oklch(${0.95 - 0.58 * fraction} 0.11 ${100 + 165 * fraction})`;
  }
  levels.forEach((level, band) => {
    const legendItem = textNode("", "div");
    if (band < bandCount) legendItem.style.borderColor = getBandColour(band);
    legendItem.append(textNode(formatNumber(level)));
    document.querySelector(".scale").append(legendItem);
  });

  const layer = L.geoJSON(null, {
    style: ({ properties }) => ({ color: getBandColour(properties.band), weight: 0.5, fillOpacity: 0.85 }),
    onEachFeature: ({ properties }, band) => band.bindTooltip(`${formatNumber(properties.low)} – ${formatNumber(properties.high)}`, { sticky: true }),
  }).addTo(map);
  const markers = L.featureGroup().addTo(map);
  for (const { code, name, latitude, longitude, value } of stations) {
    const band = levels.slice(1, -1).filter((level) => level < value).length;
    L.circleMarker([latitude, longitude], { radius: 6, color: themeColour("ink"), weight: 1.5, fillColor: getBandColour(band), fillOpacity: 1 })
      .bindTooltip(textNode(`${code} ${name}: ${formatNumber(value.toPrecision(4))}`))
      .addTo(markers);
  }

  map.fitBounds(markers.getBounds(), { padding: [30, 30], animate: false }); // zooms in further than baseMap, for a small lake

  function drawBands() {
    const method = document.querySelector("[name=method]:checked")?.value;
    layer.clearLayers().addData(fits.find((fit) => fit.method === method)?.bands ?? []);
    markers.bringToFront();
  }
  document.addEventListener("change", drawBands);
  drawBands();
})();
