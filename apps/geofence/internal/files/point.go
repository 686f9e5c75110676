package files

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

var (
	errNoPosition = errors.New("the latitude and longitude are missing")
	errScaled     = errors.New("are the coordinates projected, or scaled?")
)

// pointIn reads a row's latitude and longitude, which may share a cell.
func pointIn(row parts.Row) (fleet.Point, error) {
	if !row.Has(latPart) || !row.Has(lonPart) {
		return parsePair(row.Text(shapePart), row.IsReversed(shapePart))
	}
	p, err := parsePoint(degreesIn(row, latPart, northPart), degreesIn(row, lonPart, eastPart))
	if err != nil && errors.Is(err, errScaled) {
		err = fmt.Errorf("%w Give each a unit, as with --column lat=NAME:e6, :e7 or :semicircles", err)
	}
	return p, err
}

// degreesIn scales a count to degrees, or joins a hemisphere from a column of its own. Some loggers give a sign as well.
func degreesIn(row parts.Row, part, side parts.Part) string {
	text := row.Text(part)
	if size := row.Unit(part).Size; size < 0 && text != "" { // as under "Longitude (W)"
		return "-" + strings.TrimPrefix(text, "-")
	} else if size > 0 && size != 1 {
		if count, err := table.Decimal(text); err == nil {
			return strconv.FormatFloat(count*size, 'f', 9, 64)
		}
	}
	if hemisphere := row.Text(side); hemisphere >= "A" && text != "" && text[0] != '-' {
		return text + hemisphere[:1]
	}
	return text
}

// markIn tells the decimal mark of such as 1,500 by how the same row writes its degrees.
func markIn(row parts.Row) byte { return table.MarkIn(row.Peek(latPart), row.Peek(lonPart)) }

var pairPattern = regexp.MustCompile(`(?i)^(?:(?:SRID=4326;)?POINT ?Z?M? ?\((\S+) (\S+).*\)|\(?([^,; ]+) *[,; ] *([^,; )]+)\)?)$`)

// parsePair reads "LAT, LON", or a point in WKT, which has the longitude first.
func parsePair(text string, isLonFirst bool) (fleet.Point, error) {
	pair := pairPattern.FindStringSubmatch(text)
	switch {
	case text == "":
		return fleet.Point{}, errNoPosition
	case pair == nil:
		return fleet.Point{}, fmt.Errorf("%.40q is not a position; give --column lat=NAME --column lon=NAME", text)
	case isLonFirst:
		pair[3], pair[4] = pair[4], pair[3]
	}
	return parsePoint(pair[2]+pair[3], pair[1]+pair[4])
}

func parsePoint(lat, lon string) (p fleet.Point, err error) {
	// Rounding in a change of projection leaves the pole a little past 90.
	const rounding = 1e-6
	if lat == "" && lon == "" {
		return p, errNoPosition
	} else if p.Lat, err = parseDegrees(lat, "NS"); err != nil {
		return p, fmt.Errorf("latitude %w", err)
	} else if p.Lon, err = parseDegrees(lon, "EW"); err != nil {
		return p, fmt.Errorf("longitude %w", err)
	}
	if past := math.Abs(p.Lat) - 90; past > 0 && past < rounding {
		p.Lat = math.Copysign(90, p.Lat)
	}
	if err = p.Check(); err != nil && max(math.Abs(p.Lat), math.Abs(p.Lon)) > 1000 {
		err = fmt.Errorf("%w; %w", err, errScaled)
	}
	return p, err
}

var compassDegrees = regexp.MustCompile(`^([NSEW]?) *(-?)([\d.,]+)(?:[°º ] *(?:([\d.,]+)['′’ ]? *(?:([\d.,]+)(?:"|″|”|'')?)?)?)? *([NSEW]?)$`)

// parseDegrees reads a number, or a spelling such as 30.5 N or 30°15'10"N. The second of the sides is negative.
func parseDegrees(text, sides string) (float64, error) {
	text = clip(text)
	degrees, notDecimal := table.Decimal(text)
	if notDecimal == nil {
		return degrees, nil
	}
	parts := compassDegrees.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, notDecimal
	}
	side := parts[1] + parts[6]
	if len(side+parts[2]) > 1 || !strings.Contains(sides, side) || side == "" && !strings.ContainsAny(text, "°º") {
		return 0, notDecimal
	}
	for i, part := range parts[3:6] {
		if value, err := table.Decimal(part); part != "" && (err != nil || i > 0 && value > 60) {
			return 0, notDecimal
		} else if part != "" {
			degrees += value / math.Pow(60, float64(i))
		}
	}
	if side == sides[1:] || parts[2] != "" {
		degrees = -degrees
	}
	return degrees, nil
}
