// The round as a closed line with numbered stops.
(() => {
  const stops = JSON.parse(document.getElementById("stops").textContent);
  const points = stops.map((stop) => [stop.latitude, stop.longitude]);
  const map = baseMap(document.querySelector(".map"), points);
  map.fitBounds(points, { padding: [30, 30], animate: false }); // zooms in further than baseMap, for a small lake
  L.polyline([...points, points[0]], { color: themeColour("accent"), weight: 2.5, interactive: false }).addTo(map);
  stops.forEach((stop, index) => {
    const title = `${index + 1}. ${stop.code ?? ""} ${stop.name}`;
    const icon = L.divIcon({ className: index ? "stop" : "stop first", html: String(index + 1), iconSize: 22 });
    L.marker(points[index], { icon, keyboard: false, zIndexOffset: index ? -index : 1000 }).bindTooltip(textNode(title)).addTo(map);
  });
})();
