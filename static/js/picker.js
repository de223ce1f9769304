// Station selection, in a list or on the map.
(() => {
  const form = document.getElementById("picker");
  if (!form) return;
  const data = JSON.parse(document.getElementById("picker-data").textContent);
  const preselected = data.stations.filter(([code]) => data.selected.includes(code));
  const map = baseMap(form.querySelector(".map"), (preselected.length ? preselected : data.stations).map((station) => station.slice(2, 4)));
  const [accent, card, muted] = ["accent", "card", "muted"].map(themeColour);
  const foldText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");

  const stations = data.stations.map(([code, name, latitude, longitude, ...searchFields]) => {
    const title = `${code} ${name}`.trim();
    const checkbox = textNode("", "input", { type: "checkbox", name: "stations", value: code, checked: data.selected.includes(code) });
    const row = textNode("", "label");
    row.append(checkbox, title);
    const marker = L.circleMarker([latitude, longitude], { weight: 1.5, fillOpacity: 1, bubblingMouseEvents: false });
    marker.bindTooltip(() => textNode(title)).on("click", () => checkbox.click()).addTo(map);
    return { code, title, checkbox, row, marker, text: foldText([title, ...searchFields].join(" ")) };
  });
  document.getElementById("stations").append(...stations.map((station) => station.row));

  const submitButton = document.getElementById("submit-button"); // absent for a viewer
  function renderSelection() {
    const selected = stations.filter((station) => station.checkbox.checked);
    for (const { marker } of stations) marker.setStyle({ radius: 5, color: muted, fillColor: card });
    for (const { marker } of selected) marker.setStyle({ radius: 7, color: card, fillColor: accent }).bringToFront();
    document.getElementById("count").textContent = selected.length;
    document.getElementById("too-many").hidden = selected.length <= data.max_stations;
    if (submitButton) submitButton.disabled = selected.length > data.max_stations;
  }
  document.getElementById("stations").addEventListener("change", renderSelection);
  renderSelection();

  const search = document.getElementById("search");
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  search.addEventListener("input", () => {
    const terms = foldText(search.value).split(" ");
    for (const { row, text } of stations) row.hidden = !terms.every((term) => text.includes(term));
  });
  const shortcuts = {
    listed: ({ checkbox, row }) => checkbox.checked || !row.hidden,
    visible: ({ checkbox, row, marker }) => checkbox.checked || (!row.hidden && map.getBounds().contains(marker.getLatLng())),
    none: () => false,
  };
  for (const button of form.querySelectorAll("[data-select]")) {
    button.addEventListener("click", () => {
      for (const station of stations) station.checkbox.checked = shortcuts[button.dataset.select](station);
      renderSelection();
    });
  }

  // A round starts from a station or from a position: setting one clears the other.
  const { start, latitude, longitude } = form.elements;
  if (!start) return;
  start.append(...stations.map(({ title, code }) => new Option(title, code, false, code === data.start)));
  const startMarker = L.marker([0, 0], { icon: L.divIcon({ className: "stop first", html: "1", iconSize: 22 }), interactive: false, keyboard: false });
  function renderStart() {
    const enteredPosition = latitude.value && longitude.value && [latitude.valueAsNumber, longitude.valueAsNumber];
    const position = enteredPosition || stations.find(({ code }) => code === start.value)?.marker.getLatLng();
    if (position) startMarker.setLatLng(position).addTo(map);
    else startMarker.remove();
  }
  function startFromPosition() {
    start.value = "";
    renderStart();
  }
  start.addEventListener("change", () => {
    latitude.value = longitude.value = "";
    renderStart();
  });
  for (const field of [latitude, longitude]) field.addEventListener("input", startFromPosition);
  map.on("click", ({ latlng }) => {
    [latitude.value, longitude.value] = [latlng.lat.toFixed(5), latlng.wrap().lng.toFixed(5)];
    startFromPosition();
  });
  renderStart();
})();
