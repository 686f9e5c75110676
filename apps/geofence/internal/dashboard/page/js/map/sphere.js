// Edges, which are straight in degrees as in GeoJSON, and circles. The server reads saved edges in the same way.

const RADIAN = 180 / Math.PI;
const EARTH_RADIUS = 6_371_008.8;
const LONGEST_PIECE = 0.1; // degrees
const MOST_ADDED = 20_000; // points to one line
const SAME_MERIDIAN = 1e-5; // degrees

/** The same place, in the copy of the world where it is nearest to another. */
export const beside = (other, { lat, lng }) => L.latLng(lat, lng + 360 * Math.round((other.lng - lng) / 360));

/** The degrees east from one place to another. Half a turn goes the way that it is written. */
function shortWay(from, to) {
  const east = to.lng - from.lng;
  return Math.abs(east) <= 180 ? east : east - 360 * Math.round(east / 360);
}

/** Whether a line moves east or west from a point, when followed forwards (1) or backwards (-1). */
function leavesMeridian(places, start, step, isRing) {
  for (let i = start + step; isRing || places[i]; i += step) {
    const to = places.at(i % places.length);
    if (!to.equals(places[start], 0)) return Math.abs(shortWay(places[start], to)) >= SAME_MERIDIAN;
  }
  return false;
}

/** An edge from -180 to 180 goes round the world, unless the line is only crossing the antimeridian there. */
function eastOf(places, i, isRing) {
  const written = places[i + 1].lng - places[i].lng;
  const isFullTurn = Math.abs(Math.abs(written) - 360) < SAME_MERIDIAN;
  const goesRound = isFullTurn && !leavesMeridian(places, i, -1, isRing) && !leavesMeridian(places, i + 1, 1, isRing);
  return goesRound ? written : shortWay(places[i], places[i + 1]);
}

/** A saved line, with longitudes that run on across the antimeridian. */
function unwrap(places, isRing) {
  let { lng } = places[0];
  return places.map((place, i) => {
    if (i > 0) lng += eastOf(places, i - 1, isRing);
    return L.latLng(place.lat, place.lng + 360 * Math.round((lng - place.lng) / 360));
  });
}

/** Adds points along each edge of an unwrapped line, since what is straight in degrees is curved on the map. */
function divide(places) {
  const line = places.slice(0, 1);
  places.slice(1).forEach((to, i) => {
    const from = places[i];
    const [north, east] = [to.lat - from.lat, to.lng - from.lng];
    const pieces = Math.ceil(Math.min(Math.hypot(north, east) / LONGEST_PIECE, MOST_ADDED / places.length));
    for (let piece = 1; piece < pieces; piece++) line.push(L.latLng(from.lat + (north * piece) / pieces, from.lng + (east * piece) / pieces));
    line.push(to);
  });
  return line;
}

/** The line that is drawn through some places, each edge going the short way. */
export function trace(places) {
  const line = places.slice(0, 1);
  for (const place of places.slice(1)) line.push(beside(line.at(-1), place));
  return divide(line);
}

/** The metres along a line from linesOf or from trace. */
export function lengthOf(places) {
  const line = divide(places);
  return line.slice(1).reduce((sum, place, i) => sum + line[i].distanceTo(place), 0);
}

/** The place some metres away, on a bearing in degrees. */
export function travel(from, metres, bearing) {
  const [lat, angle, heading] = [from.lat / RADIAN, metres / EARTH_RADIUS, bearing / RADIAN];
  const sinLat = Math.sin(lat) * Math.cos(angle) + Math.cos(lat) * Math.sin(angle) * Math.cos(heading);
  const turn = Math.atan2(Math.sin(heading) * Math.sin(angle) * Math.cos(lat), Math.cos(angle) - Math.sin(lat) * sinLat);
  return L.latLng(Math.asin(sinLat) * RADIAN, from.lng + turn * RADIAN);
}

export const ring = (centre, metres) => Array.from({ length: 90 }, (_, i) => travel(centre, metres, 4 * i));

export const metresPerPixel = (lat, zoom) => (2 * Math.PI * EARTH_RADIUS * Math.cos(lat / RADIAN)) / (256 * 2 ** zoom);

/** The lines or rings of a GeoJSON geometry, each in one piece across the antimeridian. A point is a line of one. */
export function linesOf({ type, coordinates }) {
  const lines = { Point: [[coordinates]], LineString: [coordinates], MultiPolygon: coordinates.flat() }[type] ?? coordinates;
  return lines.filter((line) => line.length).map((line) => unwrap(line.map(([lon, lat]) => L.latLng(lat, lon)), type.endsWith("Polygon")));
}

/** A box around a route or a zone, as the API gives it. */
export function boundsOf({ geometry, radius_m }) {
  const lines = linesOf(geometry);
  const start = lines[0][0];
  if (geometry.type === "Point") return L.latLngBounds(ring(start, radius_m));
  return L.latLngBounds(lines.flatMap((line) => {
    const shift = beside(start, line[0]).lng - line[0].lng;
    return line.map(({ lat, lng }) => [lat, lng + shift]);
  }));
}
