// Package warehouse is a sink that keeps SQL tables equal to the state, in any
// database that has a Dialect.
package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/cdc"
)

// version is that of the table _capture, and of the way in which rows are stored.
const version = 1

// Dialect is all that differs between databases. Names are passed unquoted.
type Dialect interface {
	// Begin readies a transaction, and every statement runs in one. Commits to new sinks must take turns, to make _capture.
	Begin(ctx context.Context, tx *sql.Tx, isNew bool) error
	// ColumnsQuery returns a query of the name and type of each column of table $1, if there is one.
	ColumnsQuery() string
	// Type returns a column's type, as ColumnsQuery spells it.
	Type(c *cdc.Column) string
	// Time returns what to store in a column of the type of times.
	Time(t time.Time) any
	// Create returns the statement that makes a table with only its primary key, _id.
	Create(table string) string
	// Retype returns the statements that change the type of a column in an empty table.
	Retype(table, column, to string) []string
	// Index returns the statement that indexes the columns by which a row is found.
	Index(index, table string, columns []*cdc.Column, unique bool) string
	// Upsert stores the rows of some inserts and updates, all in one table.
	Upsert(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error
	// Delete removes the rows of some deletes, all in one table.
	Delete(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error
}

// Sink implements cdc.Sink.
type Sink struct {
	db      *sql.DB
	dialect Dialect
	name    string
	prefix  string
}

var validPrefix = regexp.MustCompile(`^([a-z][a-z0-9_]{0,15})?$`)

// New returns a sink that takes over db, even if it fails.
func New(db *sql.DB, dialect Dialect, name, prefix string) (*Sink, error) {
	if !validPrefix.MatchString(prefix) {
		return nil, errors.Join(fmt.Errorf("%.40q cannot be a prefix: use up to 16 of a-z, 0-9 and _, starting with a letter", prefix), db.Close())
	}
	db.SetMaxOpenConns(1)
	if prefix != "" {
		name += " as " + prefix
	}
	return &Sink{db, dialect, name, prefix}, nil
}

func (s *Sink) String() string { return s.name }

// Close closes the database.
func (s *Sink) Close() error { return s.db.Close() }

// Checkpoint implements cdc.Sink.
func (s *Sink) Checkpoint(ctx context.Context) (cdc.Checkpoint, error) {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return cdc.Checkpoint{}, err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	if err := s.dialect.Begin(ctx, tx, false); err != nil {
		return cdc.Checkpoint{}, err
	}
	columns, err := s.columns(ctx, tx, "_capture")
	if err != nil || len(columns) == 0 {
		return cdc.Checkpoint{}, err
	}
	var c cdc.Checkpoint
	var stored int
	err = tx.QueryRowContext(ctx, `SELECT version, cluster, epoch, record, unix_nanos, layout FROM _capture WHERE prefix = $1`, s.prefix).
		Scan(&stored, &c.Cluster, &c.Epoch, &c.Record, &c.UnixNanos, &c.Layout)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return cdc.Checkpoint{}, nil
	case err == nil && stored != version:
		return c, fmt.Errorf("_capture has format version %d; this program writes version %d", stored, version)
	}
	return c, err
}

// Commit implements cdc.Sink. Readers see only commits, so it writes each row once.
func (s *Sink) Commit(ctx context.Context, batch *cdc.Batch) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed, or with the connection
	if err := s.dialect.Begin(ctx, tx, batch.After == cdc.Checkpoint{}); err != nil {
		return err
	}
	if err := s.advance(ctx, tx, batch); err != nil {
		return err
	}
	changes := batch.Snapshot
	if changes == nil {
		changes = slices.Values(batch.Net())
	} else if err := s.prepareTables(ctx, tx, batch); err != nil {
		return err
	}
	if err := s.write(ctx, tx, changes); err != nil {
		return err
	}
	return tx.Commit()
}

// advance moves the checkpoint. It comes first, so that the lock on its row holds off any other writer.
func (s *Sink) advance(ctx context.Context, tx *sql.Tx, batch *cdc.Batch) error {
	from, to := batch.After, batch.Through
	if from == (cdc.Checkpoint{}) {
		if err := s.enrol(ctx, tx); err != nil {
			return err
		}
	}
	result, err := tx.ExecContext(ctx, `UPDATE _capture SET cluster = $1, epoch = $2, record = $3, unix_nanos = $4, layout = $5, as_of = $6
		WHERE prefix = $7 AND cluster = $8 AND epoch = $9 AND record = $10 AND unix_nanos = $11 AND layout = $12`,
		to.Cluster, int64(to.Epoch), int64(to.Record), to.UnixNanos, to.Layout, s.dialect.Time(to.Time()),
		s.prefix, from.Cluster, int64(from.Epoch), int64(from.Record), from.UnixNanos, from.Layout)
	if err != nil {
		return err
	}
	moved, err := result.RowsAffected()
	if err == nil && moved == 0 {
		return cdc.ErrMoved
	}
	return err
}

// write passes on runs of changes that one statement can make.
func (s *Sink) write(ctx context.Context, tx *sql.Tx, changes iter.Seq[cdc.Change]) (err error) {
	const runLength = 4096
	var run []cdc.Change
	flush := func() error {
		write, table := s.dialect.Upsert, s.prefix+run[0].Table.Name
		if run[0].Op == cdc.Delete {
			write = s.dialect.Delete
		}
		if err := write(ctx, tx, table, run); err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
		run = run[:0]
		return nil
	}
	for c := range changes {
		if len(run) == runLength || len(run) > 0 && (c.Table != run[0].Table || (c.Op == cdc.Delete) != (run[0].Op == cdc.Delete)) {
			if err := flush(); err != nil {
				return err
			}
		}
		run = append(run, c)
	}
	if len(run) == 0 {
		return nil
	}
	return flush()
}

// Quote returns a name as SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// List returns the columns' names as SQL.
func List(columns []*cdc.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = Quote(c.Name)
	}
	return strings.Join(names, ", ")
}

// OnConflict returns the clause that makes an insert an upsert. It sets only the
// columns that can change, which spares the indexes.
func OnConflict(table *cdc.Table) string {
	var sets []string
	for _, c := range table.Columns {
		if c.Role == cdc.Field || c.Role == cdc.Position {
			sets = append(sets, Quote(c.Name)+" = excluded."+Quote(c.Name))
		}
	}
	if len(sets) == 0 {
		return "ON CONFLICT (_id) DO NOTHING"
	}
	return "ON CONFLICT (_id) DO UPDATE SET " + strings.Join(sets, ", ")
}
