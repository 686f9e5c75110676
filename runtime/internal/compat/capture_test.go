package compat

import (
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/jsonl"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
)

// capture brings both sinks up to the first node's last record.
func capture(t *testing.T, dir string) {
	for name, driver := range map[string]cdc.Driver{"museum.db": sqlite.Driver(), "museum.jsonl": jsonl.Driver()} {
		sink, err := driver.Open(driver.Schemes[0]+":"+filepath.Join(dir, name), "")
		must(t, err)
		_, err = cdc.Run(t.Context(), filepath.Join(dir, "pair", "a"), sink, cdc.Options{Once: true, HoldBytes: 1 << 20})
		must(t, err)
		if closer, closes := sink.(io.Closer); closes {
			must(t, closer.Close())
		}
	}
}

// The sinks were made halfway through the story, before A was sold and E acquired.
func TestOldSinksCarryOn(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		holds, err := journal.Holds(vfs.OS{}, datadir.Journal(filepath.Join(dir, "pair", "a")))
		if must(t, err); len(holds) != 2 || holds[0].After.Epoch != 1 || holds[0].After.Seq < 2 || holds[0].Bytes != 1<<20 {
			t.Errorf("the holds are %+v", holds)
		}
		db, err := sql.Open("sqlite", filepath.Join(dir, "museum.db"))
		must(t, err)
		defer db.Close()
		works := func() (codes string) {
			must(t, db.QueryRowContext(t.Context(), "SELECT group_concat(code || label_year, ' ' ORDER BY code) FROM work").Scan(&codes))
			return codes
		}
		before := works()
		if capture(t, dir); before != "A1925 B1922 C1514 D1831" || works() != "B1922 C1514 D1831 E1950" {
			t.Errorf("the works went from %s to %s", before, works())
		}
		lines, err := os.ReadFile(filepath.Join(dir, "museum.jsonl"))
		if must(t, err); strings.Count(string(lines), `"op":"snapshot"`) != 1 || strings.Count(string(lines), `"op":"delete","table":"work"`) != 1 {
			t.Errorf("want the first snapshot alone, and then the sale; got\n%s", lines)
		}
	})
}
