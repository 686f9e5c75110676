package engine

import (
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// keyField is a field of a message that probably holds a key of one of the root's maps.
type keyField struct {
	message uint32
	field   uint16
	warmer  store.Warmer
}

// guessKeyFields finds a channel's key fields from the model alone, so that no app need say.
func guessKeyFields(schema *model.Schema, c *model.Channel, rows *store.Store) (guesses []keyField) {
	root := schema.Entity(schema.Root)
	if root == nil {
		return nil
	}
	for _, collection := range root.Fields {
		held := schema.Entity(collection.Type.Entity())
		if held == nil || held.Key == "" {
			continue
		}
		warmer := rows.WarmerOf(int64(root.ID), collection.ID)
		for _, name := range c.Messages {
			m := schema.Message(name)
			for _, f := range m.Fields {
				if warmer != nil && looksLikeKey(f, held) {
					guesses = append(guesses, keyField{m.ID, f.ID, warmer})
				}
			}
		}
	}
	return guesses
}

// looksLikeKey takes a type of the model's own as enough. A plain one needs the key's name or the entity's too.
func looksLikeKey(f model.Field, entity *model.Struct) bool {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	key := entity.KeyField()
	return f.Type == key.Type && (f.Type.Name != "" ||
		slices.Contains([]string{plain(key.Name), plain(entity.Name), plain(entity.Name + key.Name)}, plain(f.Name)))
}

// lookAhead warms the rows that the next few messages of a batch will want.
func (c *Channel) lookAhead(r *wire.Reader, batch frame.Batch) {
	const worthwhileBytes = 128 // a few messages; fewer have nothing to overlap
	if len(batch.Packed) < worthwhileBytes {
		return
	}
	for _, guess := range c.keyFields {
		if !guess.warmer.Worthwhile() {
			continue
		}
		for ahead, n := batch, 0; !ahead.Empty() && n < store.Lookahead; n++ {
			if m := ahead.Pop(); m.Type == guess.message {
				r.Reset(m.Payload)
				if r.SeekField(guess.field) {
					guess.warmer.Expect(r)
				}
			}
		}
		guess.warmer.Warm()
	}
}
