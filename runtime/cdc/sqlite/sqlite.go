// Package sqlite is a sink for package cdc, which keeps the tables of a SQLite file equal to an app's
// state. It needs no cgo. docs/cdc.md describes the tables.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/warehouse"
)

// Driver returns the driver for targets of the form sqlite:FILE. Pass it to cdc.NewExtension.
func Driver() cdc.Driver {
	return cdc.Driver{Schemes: []string{"sqlite"}, Example: "sqlite:FILE", Open: open}
}

const reservedPrefix = "sqlite_"

func open(target, prefix string) (cdc.Sink, error) {
	_, name, _ := strings.Cut(target, ":")
	if name == "" {
		return nil, errors.New("give a file, as in sqlite:warehouse.db")
	}
	if strings.HasPrefix(prefix, reservedPrefix) {
		return nil, fmt.Errorf("%.40q cannot be a prefix: SQLite keeps the names that start with %s for itself", prefix, reservedPrefix)
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return warehouse.New(sql.OpenDB(file(path)), dialect{}, "sqlite:"+path, prefix)
}

// file is the path of a database, which is made when it is first used.
type file string

func (file) Driver() driver.Driver { return &sqlite.Driver{} }

func (f file) Connect(context.Context) (driver.Conn, error) {
	// It is private, as the journal is. Closing a file that is there would drop this process's locks on it.
	if made, err := os.OpenFile(string(f), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = made.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	// With a write-ahead log, readers and the writer do not wait for each other.
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(string(f)), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=cache_size(-16384)",
	}
	conn, err := f.Driver().Open(address.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	return conn, nil
}

type dialect struct{}

func (dialect) Begin(context.Context, *sql.Tx, bool) error { return nil }

func (dialect) ColumnsQuery() string { return "SELECT name, type FROM pragma_table_info($1)" }

func (dialect) Type(c *cdc.Column) string {
	switch c.Kind {
	case model.Float32, model.Float64:
		return "REAL"
	case model.Bytes:
		return "BLOB"
	case model.Uint64:
		return "" // any type would round or wrap the upper half
	case model.Text, model.Time, model.UUID, model.Decimal, model.EnumKind, model.ValueKind:
		return "TEXT"
	}
	return "INTEGER"
}

// Time has a fixed width, so that it sorts, and is a form that SQLite's functions read.
func (dialect) Time(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.Format("2006-01-02T15:04:05.000000000Z")
}

func (dialect) Create(table string) string {
	return "CREATE TABLE " + warehouse.Quote(table) + " (_id INTEGER PRIMARY KEY)"
}

func (dialect) Retype(table, column, to string) []string {
	alter, column := "ALTER TABLE "+warehouse.Quote(table), warehouse.Quote(column)
	return []string{alter + " DROP COLUMN " + column, alter + " ADD COLUMN " + column + " " + to}
}

func (dialect) Index(index, table string, columns []*cdc.Column, unique bool) string {
	return warehouse.CreateIndex(index, table, columns, unique)
}

func (d dialect) Upsert(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error {
	columns := changes[0].Table.Columns
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) %s",
		warehouse.Quote(table), warehouse.List(columns), strings.Repeat(", ?", len(columns)-1), warehouse.OnConflict(changes[0].Table))
	var values []cdc.Value
	return forEach(ctx, tx, statement, changes, func(args []any, c cdc.Change) []any {
		values = c.AppendNew(values[:0])
		for _, v := range values {
			args = append(args, d.argument(v))
		}
		return args
	})
}

func (dialect) Delete(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error {
	return forEach(ctx, tx, "DELETE FROM "+warehouse.Quote(table)+" WHERE _id = ?", changes, func(args []any, c cdc.Change) []any { return append(args, c.ID()) })
}

func forEach(ctx context.Context, tx *sql.Tx, statement string, changes []cdc.Change, appendArgs func([]any, cdc.Change) []any) error {
	prepared, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	ctx = context.WithoutCancel(ctx) // the driver would start a goroutine for each row
	var args []any
	for _, c := range changes {
		args = appendArgs(args[:0], c)
		if _, err := prepared.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (d dialect) argument(v cdc.Value) any {
	if v.IsNull() {
		return nil
	}
	switch v.Column.Kind {
	case model.Bool:
		return v.Bool()
	case model.Float32, model.Float64:
		return v.Float()
	case model.Bytes:
		return append([]byte{}, v.Bytes()...) // nil would be NULL
	case model.Time:
		return d.Time(v.Time())
	case model.Text:
		return warehouse.Text(v.Text())
	case model.UUID, model.Decimal, model.EnumKind, model.ValueKind:
		return v.Text()
	case model.Uint64:
		if v.Uint() > math.MaxInt64 {
			return fmt.Sprintf("%020d", v.Uint()) // text sorts after every integer
		}
	}
	return v.Int()
}
