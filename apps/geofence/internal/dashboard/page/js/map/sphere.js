// Great circles, for what is being drawn. The server does the same for what is saved.

const RADIAN = 180 / Math.PI;
const EARTH_RADIUS = 6_371_008.8;
const LONGEST_PIECE = 20_000; // metres

function vector({ lat, lng }) {
  const across = Math.cos(lat / RADIAN);
  return [across * Math.cos(lng / RADIAN), across * Math.sin(lng / RADIAN), Math.sin(lat / RADIAN)];
}

/** The same place, in the copy of the world where it is nearest to another. */
export const beside = (other, { lat, lng }) => L.latLng(lat, lng + 360 * Math.round((other.lng - lng) / 360));

function middle(a, b) {
  const [p, q] = [vector(a), vector(b)];
  const [x, y, z] = p.map((value, i) => value + q[i]);
  return beside(a, { lat: Math.atan2(z, Math.hypot(x, y)) * RADIAN, lng: Math.atan2(y, x) * RADIAN });
}

function appendArc(line, to) {
  const from = line.at(-1);
  if (from.distanceTo(to) > LONGEST_PIECE) {
    appendArc(line, middle(from, to));
    appendArc(line, to);
  } else {
    line.push(beside(from, to));
  }
}

/** A line through some places along great circles, in one piece across the antimeridian. */
export function trace(places) {
  const line = places.slice(0, 1);
  for (const place of places.slice(1)) appendArc(line, place);
  return line;
}

export const lengthOf = (places) => places.slice(1).reduce((sum, place, i) => sum + places[i].distanceTo(place), 0);

/** The place some metres away, on a bearing in degrees. */
export function travel(from, metres, bearing) {
  const [lat, angle, heading] = [from.lat / RADIAN, metres / EARTH_RADIUS, bearing / RADIAN];
  const sinLat = Math.sin(lat) * Math.cos(angle) + Math.cos(lat) * Math.sin(angle) * Math.cos(heading);
  const turn = Math.atan2(Math.sin(heading) * Math.sin(angle) * Math.cos(lat), Math.cos(angle) - Math.sin(lat) * sinLat);
  return L.latLng(Math.asin(sinLat) * RADIAN, from.lng + turn * RADIAN);
}

export const ring = (centre, metres) => Array.from({ length: 90 }, (_, i) => travel(centre, metres, 4 * i));

export const metresPerPixel = (lat, zoom) => (2 * Math.PI * EARTH_RADIUS * Math.cos(lat / RADIAN)) / (256 * 2 ** zoom);

/** The lines or rings of a GeoJSON geometry; a point is a line of one. */
export function linesOf({ type, coordinates }) {
  const lines = { Point: [[coordinates]], LineString: [coordinates], MultiPolygon: coordinates.flat() }[type] ?? coordinates;
  return lines.filter((line) => line.length).map((line) => line.map(([lon, lat]) => L.latLng(lat, lon)));
}

/** A box around a route or a zone, as the API gives it. */
export function boundsOf({ geometry, radius_m }) {
  const lines = linesOf(geometry);
  const start = lines[0][0];
  if (geometry.type === "Point") return L.latLngBounds(ring(start, radius_m));
  return L.latLngBounds(lines.flatMap((line) => trace([beside(start, line[0]), ...line.slice(1)])));
}
