// A person's strongest ties: the stronger, the nearer and thicker.

import { note, number, route, shortName, svg } from "./parts.js";

const [WIDTH, HEIGHT] = [560, 400];

// Each contact is followed round the ring by the one to whom they are most tied, so that groups
// stay together and links stay short.
function ringOrder(ties, links) {
  const counts = new Map(ties.map((tie) => [tie.person, new Map()]));
  for (const { person, other, count } of links) {
    counts.get(person).set(other, count);
    counts.get(other).set(person, count);
  }
  const [first, ...waiting] = ties;
  const ring = [first];
  while (waiting.length) {
    const last = counts.get(ring.at(-1).person);
    waiting.sort((a, b) => (last.get(b.person) ?? 0) - (last.get(a.person) ?? 0));
    ring.push(waiting.shift());
  }
  return ring;
}

function place(ring) {
  const weakest = Math.min(...ring.map((tie) => tie.strength));
  return new Map(
    ring.map((tie, index) => {
      const angle = (2 * Math.PI * (index + 0.5)) / ring.length - Math.PI / 2;
      const reach = weakest < 1 ? 1 - (0.3 * (tie.strength - weakest)) / (1 - weakest) : 0.85;
      const [x, y] = [Math.cos(angle) * reach * 170, Math.sin(angle) * reach * 172];
      return [tie.person, { x, y, tie }];
    }),
  );
}

function contact({ x, y, tie }, share) {
  const radius = 4.5 + 12 * Math.sqrt(share);
  const side = x < -0.01 ? -1 : 1;
  const label = { x: x + side * (radius + 4), y, "text-anchor": side < 0 ? "end" : "start" };
  const facts = `strength ${tie.strength.toFixed(2)}, ${number(tie.count)} in all`;
  return svg(
    "a",
    { href: route("person", { person: tie.person }), class: share ? "source" : null },
    svg("title", {}, `${tie.person}: ${facts}`),
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", label, shortName(tie.person)),
  );
}

// `shares` says how much of the chosen interest arrives through each contact.
export function egoNetwork({ ties, links }, shares) {
  if (!ties.length) return note("No ties yet.");
  const places = place(ringOrder(ties, links));
  const heaviest = Math.log1p(Math.max(...links.map((link) => link.count)));
  const chord = ({ person, other, count }) => {
    const [a, b] = [places.get(person), places.get(other)];
    const d = `M${a.x} ${a.y}Q${(a.x + b.x) * 0.36} ${(a.y + b.y) * 0.36} ${b.x} ${b.y}`;
    return svg("path", { d, class: "link", opacity: 0.25 + 0.6 * (Math.log1p(count) / heaviest) ** 2 });
  };
  const spoke = ({ x, y, tie }) =>
    svg("path", {
      d: `M0 0L${x} ${y}`,
      class: shares.has(tie.person) ? "spoke source" : "spoke",
      "stroke-width": 0.5 + 3.5 * tie.strength ** 3,
    });
  const spots = [...places.values()];
  return svg(
    "svg",
    { class: "network", viewBox: `${-WIDTH / 2} ${-HEIGHT / 2} ${WIDTH} ${HEIGHT}` },
    links.map(chord),
    spots.map(spoke),
    spots.map((spot) => contact(spot, shares.get(spot.tie.person) ?? 0)),
    svg("circle", { r: 12, class: "ego" }),
  );
}
