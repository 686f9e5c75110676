// The sides of a line or a polygon that is being drawn, in pixels.

/** Side i runs from point i to the next. */
export const sidesOf = (points, closed) => points.slice(0, closed ? undefined : -1).map((point, i) => [point, points[(i + 1) % points.length]]);

const turn = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));

/** Sides that only touch do not cross. */
export const cross = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;

export function crossesItself(corners) {
  const sides = sidesOf(corners, true);
  return sides.some((side, i) => sides.slice(i + 1).some((other) => cross(side, other)));
}

/** Returns {index, pixels} for each side, nearest to a point first. */
export const byDistance = (sides, point) =>
  sides.map(([a, b], index) => ({ index, pixels: L.LineUtil.pointToSegmentDistance(point, a, b) })).sort((a, b) => a.pixels - b.pixels);
