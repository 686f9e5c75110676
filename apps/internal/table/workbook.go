package table

import (
	"bytes"
	"errors"
)

// ErrWorkbook is wrapped by the error for a file in a spreadsheet's own format.
var ErrWorkbook = errors.New("is a workbook or a zip file; save it as CSV")

// IsWorkbook reports whether a file starts as .xlsx, .ods, .numbers or .xls does.
func IsWorkbook(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0"))
}
