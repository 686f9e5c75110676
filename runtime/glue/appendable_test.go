package glue_test

import (
	"fmt"
	"testing"

	"github.com/tandem-platform/tandem/runtime/glue"
)

func TestAppendingStopsAtTheLimit(t *testing.T) {
	var field []byte
	glue.AppendToField(&field, make([]byte, 16<<10), "Book.text")
	defer func() {
		got, want := fmt.Sprint(recover()), "appending would give Book.text 16385 bytes, over the limit of 16 KiB"
		if got != want || len(field) != 16<<10 {
			t.Errorf("it has %d bytes after %q, want %q", len(field), got, want)
		}
	}()
	glue.AppendToField(&field, []byte{1}, "Book.text")
}
