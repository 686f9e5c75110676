package replay

import (
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

// columns are the choices of --column for each file.
type columns struct{ positions, routes, zones parts.Choices }

// shareColumns gives a choice to the file that its prefix names, or else to the first that has such a part.
func shareColumns(o *Options) (columns, error) {
	c := columns{routes: parts.Choices{Prefix: "routes."}, zones: parts.Choices{Prefix: "zones."}}
	for _, choice := range o.Columns.List {
		file, part, hasPrefix := strings.Cut(choice.Part, ".")
		if hasPrefix {
			choice.Part = part
		}
		to := &c.positions
		switch isOpen := !hasPrefix && !files.PositionSchema.Has(choice.Part); {
		case o.Zones != "" && (file == "zones" || isOpen && files.ZoneSchema.Has(choice.Part)):
			to = &c.zones
		case o.Routes != "" && (file == "routes" || isOpen && files.RouteSchema.Has(choice.Part)):
			to = &c.routes
		case hasPrefix && file != "positions":
			return c, fmt.Errorf("--column: there is no file of %.40q; a prefix is positions, routes or zones, and that file must be given", file)
		}
		to.List = append(to.List, choice)
	}
	return c, nil
}
