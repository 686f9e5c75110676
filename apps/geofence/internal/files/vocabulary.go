package files

import (
	"regexp"

	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// spellings are abbreviations of the parts' words, and those words in other languages.
//
//nolint:misspell // they are not English
var spellings = map[string]parts.Words{
	"vehicle": "veh vid fahrzeug véhicule vehicule vehículo vehiculo veículo veicolo voertuig", "device": "dev gerät", "id": "identifier",
	"number": "no nr num", "plate": "kennzeichen immatriculation matrícula matricula targa kenteken", "registration": "reg rego", "license": "licence",
	"time": "ts tst epoch zeit uhrzeit zeitpunkt zeitstempel heure horodatage hora ora tijd", "date": "datum fecha", "received": "receive recv rcvd receipt",
	"latitude": "lat lats latitudes latitud latitudine breite breitengrad", "longitude": "lon lons lng longitudes longitud longitudine länge laenge längengrad", "position": "pos",
	"hemisphere": "hem hemi dir direction",
	"route":      "rte rt ruta", "line": "linie ligne línea linea", "name": "nm nom nome nombre naam", "sequence": "seq", "geometry": "geom geo",
	"speed": "spd vel velocity geschwindigkeit vitesse velocidad velocidade velocità snelheid", "max": "maximum top", "average": "avg mean",
	"accuracy": "genauigkeit précision precisión", "valid": "validity", "radius": "rayon raio raggio", "silence": "silent", "unit": "uom",
}

// The parts of positions, routes, zones and vehicles, in the order that a message lists them.
const (
	vehiclePart parts.Part = iota
	idPart
	namePart
	codePart
	timePart
	datePart
	halfPart
	timeZonePart
	latPart
	lonPart
	northPart
	eastPart
	shapePart
	routePart
	routeNamePart
	accuracyPart
	speedPart
	speedUnitPart
	validPart
	sequencePart
	radiusPart
	corridorPart
	unitPart
	dwellPart
	limitPart
	silencePart
	confirmPart
	hoursPart
	groupsPart
)

const (
	coordinateWords = "gps position location vehicle coordinate coord decimal wgs center centre point"
	afterTheFix     = "received server created creation inserted updated uploaded processed modified"
)

// rules are the usual ones. A kind of file may have its own for a part.
var rules = parts.Rules{
	vehiclePart: {
		Name:  "vehicle",
		Nouns: "vehicle device unique+id bus unit truck van lorry taxi car asset tracker imei mmsi icao vin fleet+number fleet+id plate registration individual+id vessel",
		With:  "id number ref license local", Less: "name label", Never: "speed distance accuracy length altitude temperature business",
	},
	timePart: {
		Name: "time", IsTime: true, Nouns: "time at", Alone: "date t when",
		With: "fix gps gnss position location event recorded stamp date unix base vehicle ms millis seconds", Less: "device local",
		Last: afterTheFix, Never: "zone idle run drive driving travel engine up elapsed since",
	},
	datePart:     {Name: "date", IsTime: true, Nouns: "date", With: "fix gps position event recorded", Less: "device local", Last: afterTheFix},
	halfPart:     {Name: "am_pm", Alone: "am+pm"},
	timeZonePart: {Name: "time_zone", Nouns: "time+zone utc+offset gmt+offset", Alone: "tz", With: "name id offset", Units: parts.Span},
	latPart:      {Name: "lat", Nouns: "latitude", Alone: "y", With: coordinateWords + " n ns", Never: "longitude long", Units: parts.Angle},
	lonPart:      {Name: "lon", Nouns: "longitude long", Alone: "x", With: coordinateWords + " e w ew", Never: "latitude", Units: parts.Angle},
	northPart:    {Name: "north_south", Nouns: "latitude+hemisphere latitude+ref", Alone: "ns n+s", With: "indicator gps"},
	eastPart:     {Name: "east_west", Nouns: "longitude+hemisphere longitude+ref long+hemisphere", Alone: "ew e+w", With: "indicator gps"},
	shapePart: {
		Name: "shape", Nouns: "wkt geometry polygon latitude+longitude latitude+long coordinates", Alone: "shape boundary area position location point", With: "text string gps", Several: true,
		Reversed: regexp.MustCompile(`(?i)(lon|lng).*lat|\bx\W*y\b`),
	},
	routePart:     {Name: "route", Nouns: "route", Alone: "line", With: "id number ref trip bus"},
	routeNamePart: {Name: "route_name", Nouns: "route+name line+name", With: "short published"},
	accuracyPart: {
		Name: "accuracy", Nouns: "accuracy hacc eph horizontal+error", Alone: "acc", With: "horizontal h gps position location",
		Never: "vertical v altitude speed bearing heading course", Units: parts.Length, Default: "m",
	},
	speedPart: {
		Name: "speed", Nouns: "speed", Alone: "sog mph kmh kph knots", With: "gps vehicle current over ground position",
		Never: "limit max min average posted wind air engine vertical", Units: parts.Speed,
	},
	speedUnitPart: {Name: "speed_unit", Nouns: "speed+unit"},
	validPart:     {Name: "valid", Alone: "valid fix", With: "gps position is status quality"},
	idPart:        {Name: "id", Nouns: "zone+id stop+id", Alone: "id", Several: true},
	namePart: {
		Name: "name", Nouns: "name title label zone geofence depot site customer place location stop", Alone: "address", Never: "time", Several: true,
	},
	codePart:     {Name: "code", Alone: "ref code geoid", Several: true},
	sequencePart: {Name: "sequence", Nouns: "sequence", Alone: "order", With: "stop point number"},
	radiusPart:   {Name: "radius", Nouns: "radius proximity", Alone: "buffer", With: "zone geofence", Never: "marker icon", Units: parts.Length, Default: "m"},
	corridorPart: {Name: "corridor", Nouns: "corridor", Alone: "buffer tolerance", With: "route width distance", Units: parts.Length, Default: "m"},
	unitPart:     {Name: "unit", Alone: "unit", With: "radius corridor distance"},
	dwellPart:    {Name: "dwell", Nouns: "dwell", Alone: "stay", With: "time max limit duration threshold alert after", Never: "average", Units: parts.Span, Default: "s"},
	limitPart:    {Name: "speed_limit", Nouns: "speed+limit max+speed", Alone: "limit", With: "allowed", Units: parts.Speed, Default: "kmh"},
	silencePart:  {Name: "silence", Nouns: "silence timeout", With: "after time max limit alert", Units: parts.Span, Default: "s"},
	confirmPart:  {Name: "confirm", Alone: "confirm", With: "fixes to", Units: parts.Count, Default: "fixes"},
	hoursPart:    {Name: "hours", Alone: "hours"},
	groupsPart:   {Name: "groups", Alone: "groups"},
}

var timeParts = parts.Times{Date: datePart, Clock: timePart, Half: halfPart, Zone: timeZonePart}

// vehicleOr returns the vehicle's rule for a table, in which a column such as "id" may be the vehicle too.
func vehicleOr(alone parts.Words) parts.Rules {
	rule := *rules[vehiclePart]
	rule.Alone = alone
	return parts.Rules{vehiclePart: &rule}
}

var routeRules = parts.Rules{
	idPart:   {Name: "id", Alone: "id", Several: true},
	namePart: {Name: "name", Nouns: "route+short+name ref name title label", Several: true},
}

// schemaOf adds some parts, with their usual rules, to those that have their own.
func schemaOf(own parts.Rules, others ...parts.Part) *parts.Schema {
	for _, part := range others {
		own[part] = rules[part]
	}
	return parts.NewSchema(spellings, own)
}

var fixParts = []parts.Part{
	timePart, datePart, halfPart, timeZonePart, latPart, lonPart, northPart, eastPart, shapePart, routePart, routeNamePart, accuracyPart, speedPart, speedUnitPart, validPart,
}

// The parts that each kind of file can have. A feature's id is its own, and no vehicle's.
var (
	PositionSchema = schemaOf(vehicleOr("id"), fixParts...)
	featureSchema  = schemaOf(vehicleOr(""), fixParts...)
	RouteSchema    = schemaOf(routeRules, routePart, routeNamePart, latPart, lonPart, shapePart, sequencePart, corridorPart, unitPart, confirmPart)
	ZoneSchema     = schemaOf(parts.Rules{}, idPart, namePart, codePart, latPart, lonPart, shapePart, radiusPart, unitPart, dwellPart, limitPart, speedUnitPart,
		confirmPart, timeZonePart, hoursPart, groupsPart)
	rosterSchema = schemaOf(vehicleOr("id name"), routePart, routeNamePart, limitPart, speedUnitPart, unitPart, silencePart)
)
