// Open alerts and subscription buttons on the map of stations, from the JSON of alerts/slots.py.
(() => {
  const { alerts, subscription, label } = JSON.parse(document.getElementById("alert-data").textContent);
  const alertsByCode = Map.groupBy(alerts, ({ code }) => code);
  const RING_RADIUS = 18; // pixels; a pin's is 13

  function buildSubscriptionForm(code) {
    const form = textNode("", "form", { method: "post", action: subscription.url });
    const value = subscription.codes.includes(code) ? "unsubscribe" : "subscribe";
    form.append(
      document.querySelector("[name=csrfmiddlewaretoken]").cloneNode(),
      textNode("", "input", { type: "hidden", name: "station", value: code }),
      textNode(subscription.labels[value], "button", { name: "action", value }),
    );
    return form;
  }

  document.addEventListener("station-map:draw", ({ detail: { sites, layer } }) => {
    const style = { radius: RING_RADIUS, color: themeColour("danger"), weight: 3, fill: false, interactive: false };
    for (const { position, stations } of sites) {
      if (stations.some(({ code }) => alertsByCode.has(code))) L.circleMarker(position, style).addTo(layer);
    }
  });

  document.addEventListener("station-map:popup", ({ detail: { code, box } }) => {
    for (const { text, url } of alertsByCode.get(code) ?? []) {
      box.appendChild(textNode("", "div")).append(textNode(`${label}: ${text}`, "a", { href: url }));
    }
    if (subscription) box.append(buildSubscriptionForm(code));
  });
})();
