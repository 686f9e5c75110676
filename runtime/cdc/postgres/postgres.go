// Package postgres is a sink for package cdc, which keeps tables in PostgreSQL equal to an app's state.
// docs/cdc.md describes the tables.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/warehouse"
)

// Driver returns the driver whose target is a PostgreSQL connection URL. Pass it to cdc.NewExtension.
// Settings that the URL leaves out come from PGPASSWORD, ~/.pgpass and the other places that psql
// reads.
func Driver() cdc.Driver {
	return cdc.Driver{Schemes: []string{"postgres", "postgresql"}, Example: "postgres://USER@HOST/DATABASE", Open: open}
}

// The parser's own errors quote the URL, and cannot always tell where its password is.
var errURL = errors.New("the PostgreSQL URL or one of its settings is not valid; write any @, /, ?, # or % in a password or a setting as %XX")

func open(target, prefix string) (cdc.Sink, error) {
	_, rest, isURL := strings.Cut(target, "://")
	// A password with one of these would be taken in part for a host or a database, and so be logged.
	if at := strings.LastIndex(rest, "@"); !isURL || strings.ContainsAny(rest[:max(at, 0)], "@/?#") {
		return nil, errURL
	}
	config, err := pgx.ParseConfig(target)
	if err != nil {
		return nil, errURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tandem cdc")
	config.RuntimeParams["client_encoding"] = "UTF8" // by default, the server takes text to be in the database's encoding
	config.AfterConnect = checkEncoding

	// Nothing outlives a transaction, since a pooler such as PgBouncer may give the next one another session.
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	searchPath := config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path")

	name := "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
	if searchPath != "" {
		name += "?search_path=" + searchPath
	}
	return warehouse.New(stdlib.OpenDB(*config), dialect{searchPath}, name, prefix)
}

type dialect struct {
	searchPath string // empty for the server's own
}

// Begin keeps a capturer that is frozen or cut off from locking its twin out for long.
// A stricter isolation, were it the server's default, would make each lost race an error.
func (d dialect) Begin(ctx context.Context, tx *sql.Tx, isNew bool) error {
	_, err := tx.ExecContext(ctx, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s'")
	if err == nil && d.searchPath != "" {
		_, err = tx.ExecContext(ctx, "SELECT set_config('search_path', $1, true)", d.searchPath)
	}
	if err == nil && isNew {
		_, err = tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('tandem cdc ' || current_schema))")
	}
	return err
}

func (dialect) ColumnsQuery() string {
	return `SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = to_regclass(quote_ident($1)) AND attnum > 0 AND NOT attisdropped`
}

var types = map[model.Kind]string{
	model.Bool: "boolean", model.Int8: "smallint", model.Int16: "smallint", model.Int32: "integer", model.Int64: "bigint",
	model.Uint8: "smallint", model.Uint16: "integer", model.Uint32: "bigint", model.Uint64: "numeric(20,0)",
	model.Float32: "real", model.Float64: "double precision", model.Decimal: "numeric",
	model.Text: "text", model.EnumKind: "text", model.Bytes: "bytea", model.UUID: "uuid", model.ValueKind: "jsonb",
	model.Time: "timestamp with time zone", model.Duration: "interval",
}

func (dialect) Type(c *cdc.Column) string { return types[c.Kind] }

func (dialect) Time(t time.Time) any { return timestamp(t) }

// Create leaves room in each page for a second version of every row, so that an update need touch no index.
func (dialect) Create(table string) string {
	return fmt.Sprintf("CREATE TABLE %s (_id bigint CONSTRAINT %s PRIMARY KEY) WITH (fillfactor = 45)", warehouse.Quote(table), warehouse.Quote("_id_"+table))
}

func (dialect) Retype(table, column, to string) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING NULL", warehouse.Quote(table), warehouse.Quote(column), to)}
}

// Index makes only an index that takes every key: one that refused a row would stop capture for good.
func (dialect) Index(index, table string, columns []*cdc.Column, unique bool) string {
	const maxColumns, maxEntryBytes, fixedBytes, maxInBytes, escapeGrowth = 32, 2600, 24, 200, 5
	bytes, hashed := 0, columns[len(columns)-1]
	for _, c := range columns {
		switch {
		case c.Role == cdc.In, c.Kind == model.EnumKind:
			bytes += maxInBytes
		case c.Kind == model.ValueKind, c.Kind == model.Text && c.MaxBytes == 0:
			bytes, hashed = bytes+maxEntryBytes+1, c
		default:
			bytes += fixedBytes + escapeGrowth*c.MaxBytes
		}
		// Keys that differ by nanoseconds are the same here.
		unique = unique && c.Kind != model.Time && c.Kind != model.Duration
	}
	switch {
	case bytes <= maxEntryBytes && len(columns) <= maxColumns:
		return warehouse.CreateIndex(index, table, columns, unique)
	case columns[0].Role == cdc.Owner:
		return warehouse.CreateIndex(index, table, columns[:1], false)
	default:
		return fmt.Sprintf("CREATE INDEX %s ON %s USING hash (%s)", warehouse.Quote(index), warehouse.Quote(table), warehouse.Quote(hashed.Name))
	}
}

func (dialect) Delete(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error {
	ids := make([]int64, len(changes))
	for i, c := range changes {
		ids[i] = c.ID()
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM "+warehouse.Quote(table)+" WHERE _id = ANY($1)", ids)
	return err
}
