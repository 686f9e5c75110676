// Package later is the second version of the app in the folder above.
package later

import (
	"context"
	"errors"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/state"
)

//go:generate go tool tandem gen

// Cursed is the name of a bin that cannot be migrated.
const Cursed = "cursed"

// Keeper has the handlers.
type Keeper struct{}

// New returns them.
func New() *Keeper { return new(Keeper) }

//tandem:migrate version=2 reindexes=true
func (*Keeper) measure(bin Bin) error {
	bin.SetMigrations(bin.Migrations() + 1)
	bin.SetSize(state.Some(SizeSmall))
	if bin.Name() == Cursed {
		return errors.New("it is cursed")
	}
	return nil
}

// open panics if it is given a bin that has not been migrated.
func open(tx *app.Tx, name string) Bin {
	bin, added := State(tx).Bins().GetOrAdd(name)
	if added {
		bin.SetSize(state.Some(SizeLarge))
	}
	return checked(bin)
}

func checked(bin Bin) Bin {
	if !bin.Size().Present {
		panic("a handler has seen a bin that has not been migrated")
	}
	return bin
}

//tandem:handler
func (*Keeper) onAdd(tx *app.Tx, m *Add) error {
	bin := open(tx, m.Bin)
	bin.SetTotal(bin.Total() + m.Units)
	return nil
}

//tandem:handler
func (*Keeper) onLabel(tx *app.Tx, m *Label) error {
	bin := open(tx, m.Bin)
	bin.SetTag(Tag{Label: m.Label})
	bin.Tags().Insert(0, bin.Tag())
	return nil
}

//tandem:handler
func (*Keeper) onDrop(tx *app.Tx, m *Drop) error {
	State(tx).Bins().Delete(m.Bin)
	return nil
}

//tandem:handler
func (*Keeper) onStamp(tx *app.Tx, m *Stamp) error {
	root := State(tx)
	root.SetStamps(root.Stamps() + 1)
	archived, _ := root.Archive().GetOrAdd(m.Bin)
	archived.SetTotal(archived.Total() + 1)
	bin := open(tx, m.Bin)
	bin.SetStamps(bin.Stamps() + 1)
	bin.SetTag(Tag{Label: "stamped", Colour: "red"})
	bin.Tags().Append(bin.Tag())
	part := bin.Parts().Push()
	part.SetMade(tx.Now())
	part.Marks().Add(bin.Stamps())
	echo := &Echo{Bin: m.Bin, Stamp: archived.Total()}
	Timer(tx, echo).After(300 * time.Millisecond)
	tx.Start(echo)
	tx.SendSelf(&Echo{Bin: m.Bin + "'s twin"})
	Stamped.Send(tx, m)
	return nil
}

//tandem:handler
func (*Keeper) onEcho(tx *app.Tx, m *Echo) error {
	bin := open(tx, m.Bin)
	bin.SetEchoes(bin.Echoes() + 1)
	bin.AppendNotes([]byte("echo"))
	return nil
}

//tandem:effect backoff=100ms
func (*Keeper) shout(_ context.Context, e app.Effect, _ *Echo) error {
	if e.Attempt == 1 {
		return errors.New("not yet")
	}
	return nil
}

//tandem:answer
func (k *Keeper) onShouted(tx *app.Tx, m *Echo, err error) error {
	return errors.Join(err, k.onEcho(tx, m))
}

//tandem:query
func (*Keeper) onPeek(tx *app.Tx, m *Peek) (*Sight, error) {
	bin, found := State(tx).Bins().Get(m.Bin)
	if !found {
		return new(Sight), nil
	}
	sight := &Sight{Count: checked(bin).Total(), Stamps: bin.Stamps(), Echoes: bin.Echoes(), Migrations: bin.Migrations()}
	for part := range bin.Parts().All() {
		sight.Parts += int64(part.Marks().Len())
	}
	for _, tag := range bin.Tags().All() {
		sight.Colours += int64(len(tag.Colour) / len("red"))
	}
	if archived, found := State(tx).Archive().Get(m.Bin); found {
		sight.Archived = archived.Total()
	}
	return sight, nil
}

// onCensus counts the bins of some sizes by their index. If it is to be exact, it fails unless those are all that there are.
//
//tandem:query
func (*Keeper) onCensus(tx *app.Tx, m *Census) (*Sight, error) {
	sight := new(Sight)
	for _, size := range m.Sizes {
		for range State(tx).BinsBySize().Equal(size) {
			sight.Count++
		}
	}
	if m.Exact && sight.Count != int64(State(tx).Bins().Len()) {
		return nil, errors.New("the index lacks some bins")
	}
	return sight, nil
}
