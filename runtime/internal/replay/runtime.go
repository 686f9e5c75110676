package replay

import (
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// Effect returns the effect that a change leaves, if the change is to one, and does not delete it.
func (c *Change) Effect() (id string, effect builtin.Effect, ok bool) {
	id, value, ok := c.item(builtin.EffectsField)
	if ok {
		effect = builtin.ReadEffect(value)
	}
	return id, effect, ok
}

// Reply is like Effect, for a remembered reply. Its key is CHANNEL/KEY.
func (c *Change) Reply() (key string, reply builtin.Reply, ok bool) {
	key, value, ok := c.item(builtin.RepliesField)
	if ok {
		reply = builtin.ReadReply(value)
	}
	return key, reply, ok
}

func (c *Change) item(field uint16) (key string, value *wire.Reader, ok bool) {
	if c.Row.Table.ID != store.ItemsID(0, field) || c.New == nil {
		return "", nil, false
	}
	return wire.NewReader([]byte(c.Row.Key)).Text(), wire.NewReader(c.New.find(store.ValueField)), true
}

// Due returns when a timer is due, given its fields before or after a change.
func (r *Row) Due(fields Fields) int64 {
	return builtin.ReadSchedule(wire.NewReader(fields.Get(&r.Table.Fields[0]))).Due
}
