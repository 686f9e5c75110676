package builtin

import (
	"encoding/binary"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
)

// The kinds of item that only the runtime has. Each is one MessagePack array.
const (
	ScheduleKind model.Kind = "schedule"
	ReplyKind    model.Kind = "reply"
	WaiterKind   model.Kind = "waiter"
	EffectKind   model.Kind = "effect"
)

// Declared returns the runtime's root as a model would declare it, for readers of the journal.
func Declared() *model.Struct {
	field := func(id uint16, name string, t model.Type) model.Field {
		return model.Field{Decl: model.Decl{Name: name}, ID: id, Type: t}
	}
	bytes := &model.Type{Kind: model.Bytes}
	return &model.Struct{Decl: model.Decl{Name: "the runtime's root"}, Fields: []model.Field{
		field(TimersField, "@timers", model.Type{Kind: model.MapKind, Key: bytes, Elem: &model.Type{Kind: ScheduleKind}}),
		field(RepliesField, "@replies", model.Type{Kind: model.MapKind, Key: bytes, Elem: &model.Type{Kind: ReplyKind}}),
		field(settledField, "@settled", model.Type{Kind: model.SetKind, Key: &model.Type{Kind: model.Uint64}}),
		field(partitionWatermarksField, "@floors", model.Type{Kind: model.MapKind, Key: bytes, Elem: bytes}),
		field(groupsField, "@groups", model.Type{Kind: model.MapKind, Key: bytes, Elem: bytes}),
		field(startedField, "@started", model.Type{Kind: model.Bool}),
		field(replyBytesField, "@reply_bytes", model.Type{Kind: model.Int64}),
		field(StandingField, "@standing", model.Type{Kind: model.Text}),
		field(broadcastsField, "@broadcasts", model.Type{Kind: model.Uint64}),
		field(originField, "@origin", model.Type{Kind: model.Text}),
		field(waitersField, "@waiters", model.Type{Kind: model.MapKind, Key: bytes, Elem: &model.Type{Kind: WaiterKind}}),
		field(EffectsField, "@effects", model.Type{Kind: model.MapKind, Key: bytes, Elem: &model.Type{Kind: EffectKind}}),
		field(parkedField, "@parked", model.Type{Kind: model.MapKind, Key: &model.Type{Kind: model.Uint64}, Elem: bytes}),
	}}
}

// ReadSchedule reads an item of ScheduleKind.
func ReadSchedule(r *wire.Reader) Schedule {
	r.Tuple(2)
	return Schedule{r.Int(64), r.Int(64)}
}

// OpenTimerKey is the reverse of SealTimerKey.
func OpenTimerKey(key []byte) (payload []byte, messageType uint32) {
	end := len(key) - typeBytes
	if end < 0 {
		return nil, 0
	}
	return key[:end], binary.BigEndian.Uint32(key[end:])
}
