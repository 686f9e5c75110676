package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/cdc"
)

// columns returns the type of each of a table's columns, by name. It returns none if there is no such table.
func (s *Sink) columns(ctx context.Context, tx *sql.Tx, table string) (map[string]string, error) {
	rows, err := tx.QueryContext(ctx, s.dialect.ColumnsQuery(), table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types := map[string]string{}
	for rows.Next() {
		var name, declared string
		if err := rows.Scan(&name, &declared); err != nil {
			return nil, err
		}
		types[name] = declared
	}
	return types, rows.Err()
}

// enrol gives a new sink a row in _capture, with the zero checkpoint.
func (s *Sink) enrol(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS _capture (
		prefix text PRIMARY KEY, as_of `+s.dialect.Type(&cdc.Column{Kind: model.Time})+`, record bigint NOT NULL, epoch bigint NOT NULL,
		unix_nanos bigint NOT NULL, cluster text NOT NULL, layout text NOT NULL, tables text NOT NULL, version integer NOT NULL)`)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO _capture VALUES ($1, NULL, 0, 0, 0, '', '', '', $2) ON CONFLICT DO NOTHING`, s.prefix, version)
	}
	return err
}

// prepareTables leaves every table that capture has ever made empty, and the model's in shape.
// It drops no table, nor a column that the model has lost, because views may depend on them.
func (s *Sink) prepareTables(ctx context.Context, tx *sql.Tx, batch *cdc.Batch) error {
	var listed string
	if err := tx.QueryRowContext(ctx, `SELECT tables FROM _capture WHERE prefix = $1`, s.prefix).Scan(&listed); err != nil {
		return err
	}
	owned := strings.Fields(listed)
	for _, name := range owned {
		columns, err := s.columns(ctx, tx, name)
		if len(columns) > 0 {
			_, err = tx.ExecContext(ctx, "DELETE FROM "+Quote(name))
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
	}
	for _, table := range batch.Tables {
		name := s.prefix + table.Name
		isOwned := slices.Contains(owned, name)
		if err := s.shape(ctx, tx, table, isOwned, batch.After.Layout != batch.Through.Layout); err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		} else if !isOwned {
			owned = append(owned, name)
		}
	}
	_, err := tx.ExecContext(ctx, `UPDATE _capture SET tables = $1 WHERE prefix = $2`, strings.Join(owned, " "), s.prefix)
	return err
}

var errTaken = errors.New("it exists, and this capture did not make it; drop it, or give a prefix")

// shape does nothing to a table that is as it should be, since changing one locks readers out.
func (s *Sink) shape(ctx context.Context, tx *sql.Tx, table *cdc.Table, isOwned, isNewLayout bool) error {
	name := s.prefix + table.Name
	existing, err := s.columns(ctx, tx, name)
	var statements []string
	switch {
	case err != nil:
		return err
	case len(existing) == 0:
		statements = append(statements, s.dialect.Create(name))
	case !isOwned:
		return errTaken
	}
	for _, c := range table.Columns[1:] {
		if had, exists := existing[c.Name]; !exists {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", Quote(name), Quote(c.Name), s.dialect.Type(c)))
		} else if had != s.dialect.Type(c) {
			statements = append(statements, s.dialect.Retype(name, c.Name, s.dialect.Type(c))...)
		}
	}
	if len(statements) > 0 || isNewLayout {
		statements = slices.Concat([]string{"DROP INDEX IF EXISTS " + Quote("_key_"+name)}, statements, s.index(table))
	}
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// index returns the statement, if any, that indexes a table by owner and by key or position.
func (s *Sink) index(table *cdc.Table) []string {
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(c *cdc.Column) bool { return c.Role == cdc.ID || c.Role == cdc.Field })
	if len(columns) == 0 {
		return nil
	}
	// Positions are not unique while a list is being renumbered.
	name, unique := s.prefix+table.Name, columns[len(columns)-1].Role != cdc.Position
	return []string{s.dialect.Index("_key_"+name, name, columns, unique)}
}

// CreateIndex returns the standard statement for an index.
func CreateIndex(index, table string, columns []*cdc.Column, unique bool) string {
	kind := "INDEX"
	if unique {
		kind = "UNIQUE INDEX"
	}
	return fmt.Sprintf("CREATE %s %s ON %s (%s)", kind, Quote(index), Quote(table), List(columns))
}
