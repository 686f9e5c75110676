package rest

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
)

// download is an answer that is written as it is made.
type download struct {
	w               http.ResponseWriter
	name, mediaType string // with no name, it is not offered as a file
	forExcel        bool
	begun           bool
}

func (d *download) Write(data []byte) (int, error) {
	d.begin()
	return d.w.Write(data)
}

func (d *download) begin() {
	if !d.begun {
		d.begun = true
		d.w.Header().Set("Content-Type", d.mediaType)
		if d.name != "" {
			d.w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", d.name))
		}
	}
}

// parameters returns those that a file with some suffix takes.
func (d *download) parameters(suffix string) parameters {
	if suffix != ".csv" {
		return parameters{}
	}
	return parameters{"bom": into(&d.forExcel, strconv.ParseBool)}
}

// send breaks the connection if it fails part way, so that a part cannot be taken for the whole.
func (d *download) send(write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(d, 64<<10)
	if d.forExcel {
		_, _ = buffer.WriteString(api.ByteOrderMark) // there is room for it
	}
	err := write(buffer)
	if err == nil {
		d.begin()
		err = buffer.Flush()
	}
	if err != nil && d.begun {
		panic(http.ErrAbortHandler)
	}
	return err
}

// eachAlert stops at the last alert that there was when it began.
func (s *service) eachAlert(r *http.Request, search fleet.FindAlerts, write func(*report.Alert) error) error {
	if err := s.respell(r.Context(), &search); err != nil {
		return err
	}
	archive, err := s.archive(r.Context())
	for err == nil && search.Cursor < archive.LastAlert {
		var page *fleet.AlertPage
		if page, err = ask(r.Context(), s.system.Receiver.FindAlerts, &search); err != nil {
			break
		}
		for i := 0; err == nil && i < len(page.Alerts) && page.Alerts[i].Number <= archive.LastAlert; i++ {
			err = write(new(report.Of(&page.Alerts[i], page.Origin)))
		}
		if search.Cursor = page.Cursor; !page.More {
			break
		}
	}
	return err
}

func (s *service) exportAlertsCSV(w http.ResponseWriter, r *http.Request) error {
	file := download{w: w, name: "alerts.csv", mediaType: "text/csv; charset=utf-8"}
	var search fleet.FindAlerts
	if err := filters(&search, file.parameters(".csv")).read(r); err != nil {
		return err
	}
	return file.send(func(to io.Writer) error {
		rows := csv.NewWriter(to)
		if err := rows.Write(api.AlertHeader()); err != nil {
			return err
		} else if err := s.eachAlert(r, search, func(alert *report.Alert) error { return rows.Write(api.AlertRow(alert)) }); err != nil {
			return err
		}
		rows.Flush()
		return rows.Error()
	})
}

func (s *service) exportAlertsJSON(w http.ResponseWriter, r *http.Request) error {
	var search fleet.FindAlerts
	if err := filters(&search, parameters{}).read(r); err != nil {
		return err
	}
	return (&download{w: w, name: "alerts.jsonl", mediaType: "application/jsonl"}).send(func(to io.Writer) error {
		lines := json.NewEncoder(to)
		return s.eachAlert(r, search, func(alert *report.Alert) error { return lines.Encode(alert) })
	})
}

func (s *service) exportRoutes(w http.ResponseWriter, r *http.Request) error {
	return exportPlaces(r.Context(), w, "routes.geojson", routes{s}, func(route *api.Route) *json.RawMessage { return &route.Geometry })
}

func (s *service) exportZones(w http.ResponseWriter, r *http.Request) error {
	return exportPlaces(r.Context(), w, "zones.geojson", zones{s}, func(zone *api.Zone) *json.RawMessage { return &zone.Geometry })
}

type feature[T any] struct {
	Type       string          `json:"type"`
	ID         string          `json:"id"`
	Properties *T              `json:"properties"`
	Geometry   json.RawMessage `json:"geometry"`
}

// exportPlaces writes a FeatureCollection, with a feature on each line.
func exportPlaces[T any](ctx context.Context, w http.ResponseWriter, name string, places store[T], geometryOf func(*T) *json.RawMessage) error {
	return (&download{w: w, name: name, mediaType: "application/geo+json"}).send(func(to io.Writer) error {
		fmt.Fprint(to, `{"type":"FeatureCollection","features":[`) // the buffer keeps any error for the next write
		separator := "\n"
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := places.list(ctx, cursor, maxPage)
			if err != nil {
				return err
			}
			for _, place := range page {
				f := feature[T]{"Feature", places.idOf(place), place, *geometryOf(place)}
				*geometryOf(place) = nil
				line, err := json.Marshal(f)
				if err != nil {
					return err
				} else if _, err := fmt.Fprintf(to, "%s%s", separator, line); err != nil {
					return err
				}
				separator = ",\n"
			}
			cursor = next
		}
		_, err := fmt.Fprint(to, "\n]}\n")
		return err
	})
}
