package rest

import (
	"encoding/json"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func FuzzBody(f *testing.F) {
	f.Add([]byte(`{"id":"a","radius_m":5,"dwell":"5m","geometry":{"type":"Point","coordinates":[1,2]}}`))
	f.Add([]byte(`{"type":"Feature","id":-1e3,"properties":{"confirm":null},"geometry":null}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if zone, err := decode[api.Zone](data); err == nil {
			written, _ := json.Marshal(zone)
			if _, err := decode[api.Zone](written); err != nil {
				t.Errorf("%s cannot be put back: %v", written, err)
			}
		}
	})
}

func FuzzRoster(f *testing.F) {
	f.Add([]byte("id;route;speed limit (mph);silence\n1;a;2,5;5m\n1;a;2,5;300\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if list, err := readRoster(&upload{name: "f", data: data}); err == nil {
			for i, definition := range list.definitions {
				if err := definition.Check(); err != nil || list.places[definition.ID] != i {
					t.Errorf("%+v is invalid or repeated: %v", definition, err)
				}
			}
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add("512.YnVz")
	f.Fuzz(func(t *testing.T, text string) {
		if cursor, err := parseScanCursor(text); err == nil {
			if again, err := parseScanCursor(cursor.String()); err != nil || again != cursor {
				t.Errorf("%v became %v, error %v", cursor, again, err)
			}
		}
	})
}
