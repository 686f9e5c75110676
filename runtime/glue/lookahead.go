package glue

import "github.com/tandem-platform/tandem/runtime/internal/txn"

// NewDecoder returns what decodes one handler's messages, ahead of their turn if that lets their entities be prefetched.
func NewDecoder[M any](decode func(*M, []byte) error) *txn.Decoder[M] { return txn.NewDecoder(decode) }

// AddKey declares that a field of a decoder's messages is a key of a field of the root.
func AddKey[M any, K comparable](d *txn.Decoder[M], rootID int64, fieldID uint16, key func(*M) *K) {
	txn.AddKey[M, NoKey](d, rootID, fieldID, key, nil)
}

// AddHookedKey is AddKey for a map of entities, with a //tandem:prefetch hook.
func AddHookedKey[M, E any, K comparable](d *txn.Decoder[M], rootID int64, fieldID uint16, key func(*M) *K, hook func(*M, E)) {
	txn.AddKey(d, rootID, fieldID, key, hook)
}
