// The OpenAPI document, drawn here because Swagger UI would load from another site.

import { badge, heading, html, note } from "./parts.js";

export async function reference() {
  const { paths } = await (await fetch("openapi.json")).json();
  const parameter = ({ name, required, description }) => [
    html("dt", {}, html("code", {}, name), required && " (required)"),
    html("dd", {}, description),
  ];
  const operation = (path, method, { description, parameters = [] }) =>
    html(
      "section",
      { class: "card operation" },
      html("h2", {}, badge(method.toUpperCase(), "inferred"), html("code", {}, path)),
      note(description),
      html("dl", {}, parameters.map(parameter)),
    );
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, details]) => operation(path, method, details)),
  );
  return [
    heading("HTTP API", html("a", { href: "openapi.json" }, "openapi.json")),
    html("div", { class: "tiles wide" }, operations),
  ];
}
