package txn

import (
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Retention is a change to a retained segment: more bytes or, if there are none, its end.
type Retention struct {
	ID   retained.ID
	Data []byte
}

// Retain notes a change to a segment, with a copy of its bytes.
func Retain(tx *Tx, id retained.ID, data []byte) {
	start := len(Buffer(tx))
	if start+len(data) > MaxBytes {
		panic(store.ErrTransactionTooLarge)
	}
	tx.encoded = append(tx.encoded, data...)
	tx.output.Retentions = append(tx.output.Retentions, Retention{id, tx.encoded[start:]})
}
