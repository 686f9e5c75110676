package warehouse_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/pgtest"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/cdctest"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
)

// newDatabase makes a PostgreSQL database. Its sinks go through the URL front, and its own queries do not.
func newDatabase(t *testing.T, front, encoding string) *database {
	connect := func(url string) *database {
		db, err := sql.Open("pgx", url+"&client_encoding=UTF8")
		must(t, err)
		t.Cleanup(func() { db.Close() })
		return &database{DB: db, t: t, kind: "postgres", driver: postgres.Driver()}
	}
	name := fmt.Sprint("encoded", schemas.Add(1))
	admin := connect(server.URL())
	admin.exec(fmt.Sprintf("CREATE DATABASE %s ENCODING '%s' TEMPLATE template0", name, encoding))
	if encoding == "UTF8" { // such a setting garbles text just as another encoding does
		admin.exec(fmt.Sprintf("ALTER DATABASE %s SET client_encoding = 'LATIN1'", name))
	}
	d := connect(strings.Replace(server.URL(), "/postgres?", "/"+name+"?", 1))
	d.target = strings.Replace(front, "/postgres?", "/"+name+"?", 1)
	return d
}

func TestTextIsStoredFaithfullyOrTheDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	launchtest.Need(t, pgtest.PoolerMissing())
	must(t, startServer())
	pooler, err := startPooler()
	must(t, err)
	source, err := os.ReadFile("testdata/zoo.yaml")
	must(t, err)
	const text, asJSON = "Zürich 東京 \u0085\u2028", `"Zürich 東京 \u0085\u2028"`
	f := cdctest.NewFolder(t, "c").Lead(1, string(source))
	f.Insert(row{Entity: "Zoo"}, "orders", 0, fields{"select": `""`, "text": asJSON, "parcel": `{"tags": [` + asJSON + `]}`}).Commit()

	for _, accepted := range []struct{ front, encoding string }{{server.URL(), "UTF8"}, {pooler, "SQL_ASCII"}} {
		d := newDatabase(t, accepted.front, accepted.encoding)
		must(t, cdctest.Once(t, f.Dir, d.sink(""), cdc.Options{}))
		d.want(`SELECT text, parcel_tags ->> 0 FROM "order"`, text+"|"+text)
	}
	for _, refused := range []struct{ front, encoding string }{{server.URL(), "LATIN1"}, {pooler, "WIN1252"}} {
		d := newDatabase(t, refused.front, refused.encoding)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, err := cdc.Run(ctx, f.Dir, d.sink(""), cdc.Options{Log: slog.New(slog.DiscardHandler)})
		cancel()
		if !errors.Is(err, cdc.ErrUnsuitable) || !strings.Contains(err.Error(), refused.encoding) {
			t.Errorf("%s gave error %v", refused.encoding, err)
		}
		d.want("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", "0")
	}
}

func TestSQLitesOwnPrefixIsRefusedAtOnce(t *testing.T) {
	for prefix, refused := range map[string]bool{"sqlite_": true, "sqlite_a": true, "sqlite1_": false} {
		_, err := sqlite.Driver().Open("sqlite:"+filepath.Join(t.TempDir(), "db"), prefix)
		if (err != nil) != refused {
			t.Errorf("%s gave error %v", prefix, err)
		}
	}
}
