package glue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/runtime/internal/txn"
)

// Invalid returns the error for a field that breaks one of its model's rules.
func Invalid(field, problem string) error { return &txn.Invalid{Field: field, Problem: problem} }

// Within adds to such an error the path to the value that has the field. The path has %d for each index.
func Within(err error, path string, indexes ...int) error {
	for _, index := range indexes {
		path = strings.Replace(path, "%d", fmt.Sprint(index), 1)
	}
	invalid, _ := errors.AsType[*txn.Invalid](err)
	return Invalid(path+"."+invalid.Field, invalid.Problem)
}
