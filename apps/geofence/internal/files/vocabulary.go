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

// The parts of a position.
var (
	vehiclePart = &parts.Part{
		Name:  "vehicle",
		Nouns: "vehicle device unique+id bus unit truck van lorry taxi car asset tracker imei mmsi icao vin fleet+number fleet+id plate registration individual+id vessel",
		With:  "id number ref license local", Less: "name label", Never: "speed distance accuracy length altitude temperature business",
	}
	timePart = &parts.Part{
		Name: "time", IsTime: true, Nouns: "time at", Alone: "date t when",
		With: "fix gps gnss position location event recorded stamp date unix base vehicle ms millis seconds", Less: "device local",
		Last: "received server created creation inserted updated uploaded processed modified", Never: "zone idle run drive driving travel engine up elapsed since",
	}
	datePart     = &parts.Part{Name: "date", IsTime: true, Nouns: "date", With: "fix gps position event recorded", Less: timePart.Less, Last: timePart.Last}
	timeZonePart = &parts.Part{Name: "time_zone", Nouns: "time+zone utc+offset gmt+offset", Alone: "tz", With: "name id offset", Units: parts.Span}
	halfPart     = &parts.Part{Name: "am_pm", Alone: "am+pm"}
	latPart      = &parts.Part{Name: "lat", Nouns: "latitude", Alone: "y", With: coordinateWords + " n ns", Never: "longitude long", Units: parts.Angle}
	lonPart      = &parts.Part{Name: "lon", Nouns: "longitude long", Alone: "x", With: coordinateWords + " e w ew", Never: "latitude", Units: parts.Angle}
	northPart    = &parts.Part{Name: "north_south", Nouns: "latitude+hemisphere latitude+ref", Alone: "ns n+s", With: "indicator gps"}
	eastPart     = &parts.Part{Name: "east_west", Nouns: "longitude+hemisphere longitude+ref long+hemisphere", Alone: "ew e+w", With: "indicator gps"}
	shapePart    = &parts.Part{
		Name: "shape", Nouns: "wkt geometry polygon latitude+longitude latitude+long coordinates", Alone: "shape boundary area position location point", With: "text string gps", Several: true,
		Reversed: regexp.MustCompile(`(?i)(lon|lng).*lat|\bx\W*y\b`),
	}
	routePart     = &parts.Part{Name: "route", Nouns: "route", Alone: "line", With: "id number ref trip bus"}
	routeNamePart = &parts.Part{Name: "route_name", Nouns: "route+name line+name", With: "short published"}
	accuracyPart  = &parts.Part{
		Name: "accuracy", Nouns: "accuracy hacc eph horizontal+error", Alone: "acc", With: "horizontal h gps position location",
		Never: "vertical v altitude speed bearing heading course", Units: parts.Length, Default: "m",
	}
	speedPart = &parts.Part{
		Name: "speed", Nouns: "speed", Alone: "sog mph kmh kph knots", With: "gps vehicle current over ground position",
		Never: "limit max min average posted wind air engine vertical", Units: parts.Speed,
	}
	speedUnitPart = &parts.Part{Name: "speed_unit", Nouns: "speed+unit"}
	validPart     = &parts.Part{Name: "valid", Alone: "valid fix", With: "gps position is status quality"}
)

var timeParts = parts.Times{Date: datePart, Clock: timePart, Half: halfPart, Zone: timeZonePart}

const coordinateWords = "gps position location vehicle coordinate coord decimal wgs center centre point"

// The parts of a route, a zone or a vehicle.
var (
	idPart         = &parts.Part{Name: "id", Nouns: "zone+id stop+id", Alone: "id", Several: true}
	routeIDPart    = &parts.Part{Name: idPart.Name, Alone: "id", Several: true}
	codePart       = &parts.Part{Name: "code", Alone: "ref code geoid", Several: true}
	routeLabelPart = &parts.Part{Name: namePart.Name, Nouns: "route+short+name ref name title label", Several: true}
	namePart       = &parts.Part{
		Name: "name", Nouns: "name title label zone geofence depot site customer place location stop", Alone: "address", Never: "time", Several: true,
	}
	sequencePart = &parts.Part{Name: "sequence", Nouns: "sequence", Alone: "order", With: "stop point number"}
	radiusPart   = &parts.Part{Name: "radius", Nouns: "radius proximity", Alone: "buffer", With: "zone geofence", Never: "marker icon", Units: parts.Length, Default: "m"}
	corridorPart = &parts.Part{Name: "corridor", Nouns: "corridor", Alone: "buffer tolerance", With: "route width distance", Units: parts.Length, Default: "m"}
	unitPart     = &parts.Part{Name: "unit", Alone: "unit", With: "radius corridor distance"}
	dwellPart    = &parts.Part{Name: "dwell", Nouns: "dwell", Alone: "stay", With: "time max limit duration threshold alert after", Never: "average", Units: parts.Span, Default: "s"}
	limitPart    = &parts.Part{Name: "speed_limit", Nouns: "speed+limit max+speed", Alone: "limit", With: "allowed", Units: parts.Speed, Default: "kmh"}
	silencePart  = &parts.Part{Name: "silence", Nouns: "silence timeout", With: "after time max limit alert", Units: parts.Span, Default: "s"}
	confirmPart  = &parts.Part{Name: "confirm", Alone: "confirm", With: "fixes to", Units: parts.Count, Default: "fixes"}
	hoursPart    = &parts.Part{Name: "hours", Alone: "hours"}
	groupsPart   = &parts.Part{Name: "groups", Alone: "groups"}
)

// vehicleOr returns the vehicle's part for a table, in which a column such as "id" may be the vehicle too.
func vehicleOr(alone parts.Words) *parts.Part {
	part := *vehiclePart
	part.Alone = alone
	return &part
}

func positionSchema(vehicle *parts.Part) *parts.Schema {
	return parts.NewSchema(spellings, vehicle, timePart, datePart, halfPart, timeZonePart, latPart, lonPart, northPart, eastPart, shapePart,
		routePart, routeNamePart, accuracyPart, speedPart, speedUnitPart, validPart)
}

// The parts that each kind of file can have. A feature's id is its own, and no vehicle's.
var (
	PositionSchema = positionSchema(vehicleOr("id"))
	featureSchema  = positionSchema(vehiclePart)
	RouteSchema    = parts.NewSchema(spellings, routePart, routeIDPart, routeLabelPart, routeNamePart, latPart, lonPart, shapePart, sequencePart, corridorPart, unitPart, confirmPart)
	ZoneSchema     = parts.NewSchema(spellings, idPart, namePart, codePart, latPart, lonPart, shapePart, radiusPart, unitPart, dwellPart, limitPart, speedUnitPart,
		confirmPart, timeZonePart, hoursPart, groupsPart)
	rosterSchema = parts.NewSchema(spellings, vehicleOr("id name"), routePart, routeNamePart, limitPart, speedUnitPart, unitPart, silencePart)
)
