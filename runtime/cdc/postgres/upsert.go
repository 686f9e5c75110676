package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/warehouse"
)

// A statement ends with the row that brings it to so much text. The server refuses a message of 1 GB.
const statementBytes = 16 << 20

// Upsert sends each column as one array, so that a statement stores many rows.
func (d dialect) Upsert(ctx context.Context, tx *sql.Tx, table string, changes []cdc.Change) error {
	var values []cdc.Value
	for len(changes) > 0 {
		shape, bytes := changes[0].Table, 0
		arrays := make([]array, len(shape.Columns))
		for i, column := range shape.Columns {
			arrays[i] = newArray(column.Kind, len(changes), &bytes)
		}
		for ; len(changes) > 0 && bytes < statementBytes; changes = changes[1:] {
			values = changes[0].AppendNew(values[:0])
			for i, v := range values {
				arrays[i].add(v)
			}
		}
		args, columns := make([]any, len(arrays)), make([]string, len(arrays))
		for i, a := range arrays {
			args[i], columns[i] = a.items(), fmt.Sprintf("unnest($%d::%s[])::%s", i+1, a.sentAs, d.Type(shape.Columns[i]))
		}
		statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s", warehouse.Quote(table), warehouse.List(shape.Columns), strings.Join(columns, ", "), warehouse.OnConflict(shape))
		if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// array is one column's values, as a parameter.
type array struct {
	sentAs string
	add    func(cdc.Value)
	items  func() any
}

// arrayOf needs the zero T to be NULL.
func arrayOf[T any](sentAs string, room int, convert func(cdc.Value) T) array {
	items := make(pgtype.FlatArray[T], 0, room)
	return array{sentAs, func(v cdc.Value) {
		var item T
		if !v.IsNull() {
			item = convert(v)
		}
		items = append(items, item)
	}, func() any { return items }}
}

// newArray returns an array that adds the size of each long value to bytes.
func newArray(kind model.Kind, room int, bytes *int) array {
	switch kind {
	case model.Bool:
		return arrayOf("boolean", room, func(v cdc.Value) pgtype.Bool { return pgtype.Bool{Bool: v.Bool(), Valid: true} })
	case model.Float32, model.Float64:
		return arrayOf("float8", room, func(v cdc.Value) pgtype.Float8 { return pgtype.Float8{Float64: v.Float(), Valid: true} })
	case model.Time:
		return arrayOf("timestamptz", room, func(v cdc.Value) pgtype.Timestamptz { return timestamp(v.Time()) })
	case model.Duration:
		return arrayOf("interval", room, func(v cdc.Value) pgtype.Interval { return pgtype.Interval{Microseconds: v.Int() / 1000, Valid: true} })
	case model.Bytes:
		return arrayOf("bytea", room, func(v cdc.Value) []byte {
			*bytes += len(v.Bytes())
			return append([]byte{}, v.Bytes()...)
		})
	case model.Text, model.EnumKind, model.UUID, model.Decimal, model.ValueKind, model.Uint64:
		return arrayOf("text", room, func(v cdc.Value) pgtype.Text {
			text := textOf(v)
			*bytes += len(text)
			return pgtype.Text{String: text, Valid: true}
		})
	}
	return arrayOf("bigint", room, func(v cdc.Value) pgtype.Int8 { return pgtype.Int8{Int64: v.Int(), Valid: true} })
}

func textOf(v cdc.Value) string {
	switch v.Column.Kind {
	case model.Text:
		return warehouse.Text(v.Text())
	case model.ValueKind:
		return forJSONB.Replace(v.Text())
	case model.Uint64:
		return strconv.FormatUint(v.Uint(), 10)
	}
	return v.Text()
}

// timestamp makes the zero time NULL, and one that is out of the server's range infinite.
func timestamp(t time.Time) pgtype.Timestamptz {
	const earliest, latest = -210_866_803_200, math.MaxInt64/1_000_000 - 1 // 4714 BC, and where pgx's microseconds end
	switch {
	case t.Unix() < earliest:
		return pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}
	case t.Unix() > latest:
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}
