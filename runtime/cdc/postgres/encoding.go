package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tandem-platform/tandem/runtime/cdc"
)

// checkEncoding refuses a database that cannot store every string. The first
// character that it lacked would stop capture for good. SQL_ASCII stores UTF-8 as it is.
func checkEncoding(_ context.Context, conn *pgconn.PgConn) error {
	encoding := conn.ParameterStatus("server_encoding")
	if encoding == "UTF8" || encoding == "SQL_ASCII" {
		return nil
	}
	return fmt.Errorf("%w: the database's encoding is %.20q, which lacks most characters; use one made by CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0",
		cdc.ErrUnsuitable, encoding)
}

// forJSONB replaces the escapes that jsonb refuses: that of NUL, and under SQL_ASCII those beyond ASCII.
var forJSONB = func() *strings.Replacer {
	pairs := []string{
		`\\`, `\\`, // passes over a backslash that is only text
		`\u0000`, "\uFFFD00",
		`\u2028`, "\u2028",
		`\u2029`, "\u2029",
	}
	for control := '\u0080'; control <= '\u009f'; control++ {
		pairs = append(pairs, fmt.Sprintf(`\u%04x`, control), string(control))
	}
	return strings.NewReplacer(pairs...)
}()
