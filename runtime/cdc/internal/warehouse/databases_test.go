package warehouse_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/testservers/pgtest"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
)

var (
	must = testkit.Must

	server      *pgtest.Server
	startServer = sync.OnceValue(func() (err error) {
		server, err = pgtest.New(context.Background())
		return err
	})
	startPooler = sync.OnceValues(func() (string, error) { return server.StartPooler(context.Background()) })
	schemas     atomic.Int64
)

func TestMain(m *testing.M) {
	if m.Run(); server != nil {
		server.Close()
	}
}

// database is an empty one, with a connection of the test's own.
type database struct {
	*sql.DB
	t      *testing.T
	kind   string
	driver cdc.Driver
	target string
}

func inEachDatabase(t *testing.T, test func(*testing.T, *database)) {
	t.Parallel()
	run := func(t *testing.T, d *database, sqlDriver, source string) {
		var err error
		d.DB, err = sql.Open(sqlDriver, source)
		must(t, err)
		defer d.Close()
		if d.t = t; d.kind == "postgres" {
			d.exec("CREATE SCHEMA " + source[strings.LastIndex(source, "=")+1:])
		}
		test(t, d)
	}
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "100% #1.db")
		run(t, &database{kind: "sqlite", driver: sqlite.Driver(), target: "sqlite:" + path}, "sqlite", path)
	})
	t.Run("postgres", func(t *testing.T) {
		launchtest.Need(t, pgtest.Missing())
		must(t, startServer())
		url := fmt.Sprint(server.URL(), "&timezone=UTC&search_path=test", schemas.Add(1))
		run(t, &database{kind: "postgres", driver: postgres.Driver(), target: url}, "pgx", url)
	})
	t.Run("pgbouncer", func(t *testing.T) {
		launchtest.Need(t, pgtest.PoolerMissing())
		must(t, startServer())
		pooler, err := startPooler()
		must(t, err)
		settings := fmt.Sprint("&timezone=UTC&search_path=test", schemas.Add(1))
		run(t, &database{kind: "postgres", driver: postgres.Driver(), target: pooler + settings}, "pgx", server.URL()+settings)
	})
}

func (d *database) sink(prefix string) cdc.Sink {
	sink, err := d.driver.Open(d.target, prefix)
	must(d.t, err)
	d.t.Cleanup(func() { must(d.t, sink.(io.Closer).Close()) })
	return sink
}

func (d *database) exec(statement string) {
	d.t.Helper()
	_, err := d.ExecContext(d.t.Context(), statement)
	must(d.t, err)
}

// query returns a line for each row, and first one of the columns' names if they are wanted.
func (d *database) query(query string, named bool) string {
	d.t.Helper()
	rows, err := d.QueryContext(d.t.Context(), query)
	must(d.t, err)
	defer rows.Close()
	names, err := rows.Columns()
	must(d.t, err)
	var lines []string
	if named {
		lines = append(lines, strings.Join(names, "|"))
	}
	for rows.Next() {
		texts, cells := make([]string, len(names)), make([]any, len(names))
		for i := range cells {
			cells[i] = &sql.NullString{}
		}
		must(d.t, rows.Scan(cells...))
		for i, cell := range cells {
			if texts[i] = cell.(*sql.NullString).String; !cell.(*sql.NullString).Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	must(d.t, rows.Err())
	return strings.Join(lines, "\n")
}

func (d *database) want(query, want string) {
	d.t.Helper()
	if got := d.query(query, false); got != want {
		d.t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
	}
}
