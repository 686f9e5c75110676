package files

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	vehicleColumn = iota
	timeColumn
	dateColumn
	latColumn
	lonColumn
	northColumn
	eastColumn
	routeColumn
	accuracyColumn
	speedColumn
	validColumn
)

func required(names string) table.Column { return table.Column{Names: strings.Fields(names)} }

func optional(names string) table.Column {
	return table.Column{Names: strings.Fields(names), Optional: true}
}

// OtherVehicleHeadings are what a column of vehicles may be called, besides vehicle, device and id.
const OtherVehicleHeadings = `bus_id bus unit_id unit truck_id truck van_id van lorry taxi_id taxi car_id car asset_id asset tracker_id tracker
	vehicle_ref vehicle_no vehicle_number vehicle_label vehicle_name veh_id device_name vid imei mmsi icao24 vin fleet_no fleet_number
	plate license_plate licence_plate number_plate registration reg reg_no individual_local_identifier`

var columns = []table.Column{
	vehicleColumn: optional("vehicle_id vehicle device_id device " + OtherVehicleHeadings + " id"),
	timeColumn: required(`timestamp time datetime fix_time gps_time time_utc utc_time timestamp_utc datetime_utc timestamp_ms vehicle_timestamp
		recorded_at recorded_at_time time_received device_time base_datetime local_time unix_time utc ts tst epoch created_at date`),
	dateColumn:     optional("date utc_date date_utc local_date"),
	latColumn:      required("latitude lat position_latitude vehicle_latitude vehicle_position_latitude location_lat gps_latitude gps_lat lat_deg latitude_deg latitude_ns y"),
	lonColumn:      required("longitude lon lng long position_longitude vehicle_longitude vehicle_position_longitude location_long gps_longitude gps_lon gps_lng lon_deg longitude_deg longitude_ew x"),
	northColumn:    optional("ns"),
	eastColumn:     optional("ew"),
	routeColumn:    optional("route_id route trip_route_id vehicle_trip_route_id line_id line line_ref route_short_name route_name route_number"),
	accuracyColumn: optional("accuracy accuracy_m accuracy_ft horizontal_accuracy gps_accuracy hacc acc"),
	speedColumn:    optional("speed_kmh speed_kph speed_mph speed_mps speed_ms speed_knots speed_kn speed_kt speed_kts speed sog velocity"),
	validColumn:    optional("valid validity is_valid fix_valid gps_valid fix_status fix_quality fix"),
}

var notValid = strings.Fields("0 false f no n v void invalid none nofix falsch faux falso")

type csvPositions struct {
	*positions
	rows    *table.Reader
	reading reading
	vehicle fleet.VehicleID // if the file names none

	metresPerUnit, kmhPerUnit float64 // zero if unknown
}

func (p *positions) readCSV(source io.Reader) error {
	rows, err := table.NewReader(p.name, source, columns)
	if err != nil {
		return err
	}
	c := csvPositions{positions: p, rows: rows, vehicle: p.unnamed(""), metresPerUnit: metresPer[unitOf(rows.Heading(accuracyColumn), "accuracy", "acc")]}
	if unit := unitOf(rows.Heading(speedColumn), "speed", "velocity", "sog"); unit != "" {
		c.kmhPerUnit = kmhPer[unit]
	} else if strings.EqualFold(rows.Heading(speedColumn), "sog") { // as ships report it
		c.kmhPerUnit = knot
	}
	if !rows.Has(vehicleColumn) && p.options.Vehicle == "" {
		p.note("no column is named vehicle_id, vehicle or the like, so all rows are one vehicle's", fmt.Sprintf("%q", c.vehicle))
	}
	for {
		cells, err := rows.Next()
		if bad, isBad := errors.AsType[*table.RowError](err); isBad {
			p.skip(BadRow, place{line: bad.Line}, bad.Err)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := c.add(cells); err != nil {
			return err
		}
	}
}

// unitOf returns what follows the subject in a heading such as "Speed (km/h)" or speed_mph.
func unitOf(heading string, subjects ...string) string {
	heading = table.Fold(strings.NewReplacer("(", "", "[", "").Replace(heading))
	for _, subject := range subjects {
		if _, unit, found := strings.Cut(heading, subject); found {
			return unit
		}
	}
	return ""
}

func (c *csvPositions) add(cells []string) error {
	r := &c.reading
	*r = reading{time: cells[timeColumn], at: place{line: c.rows.Line()}}
	vehicle := cells[vehicleColumn]
	if !c.rows.Has(vehicleColumn) {
		vehicle = c.vehicle.String()
	}
	if !c.identify(r, vehicle, cells[routeColumn]) {
		return nil
	}
	if slices.Contains(notValid, table.Fold(table.ID(cells[validColumn]))) {
		c.skip(NoFix, r.at, nil)
		return nil
	} else if !c.position(r, onSide(cells[latColumn], cells[northColumn]), onSide(cells[lonColumn], cells[eastColumn])) {
		return nil
	}
	if date := cells[dateColumn]; date != "" && date != r.time && isTimeOfDay(r.time) {
		r.time = date + " " + r.time
	}
	if metres, known := c.measure(cells, accuracyColumn, metresPer, c.metresPerUnit); known {
		setAccuracy(&r.fix, metres)
	}
	if kmh, known := c.measure(cells, speedColumn, kmhPer, c.kmhPerUnit); known {
		setSpeed(&r.fix, kmh)
	}
	return c.date(r)
}

// onSide joins degrees to a hemisphere from a column of its own. Some loggers give a sign as well.
func onSide(degrees, side string) string {
	if side == "" || degrees == "" || degrees[0] == '-' {
		return degrees
	}
	return degrees + side
}

func isTimeOfDay(text string) bool { return strings.Contains(text[:min(3, len(text))], ":") }

// measure reads a cell that a fix can do without.
func (c *csvPositions) measure(cells []string, column int, units map[string]float64, bare float64) (value float64, known bool) {
	const noUnit = "a column is not used, since its heading gives no unit, as in speed_kmh, speed_mph, speed_ms or speed_knots"
	if cells[column] == "" {
		return 0, false
	} else if value, known = quantity(cells[column], units, bare); known {
		return value, true
	} else if bare > 0 {
		c.note("a speed or an accuracy is not a number, and the row is used without it", fmt.Sprint("line ", c.rows.Line()))
	} else if !c.has(noUnit) {
		c.note(noUnit, fmt.Sprintf("%.40q", c.rows.Heading(column)))
	}
	return 0, false
}
