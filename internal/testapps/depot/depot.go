// Package depot is the earlier version of the app in its folder later.
package depot

import "github.com/tandem-platform/tandem/runtime/app"

//go:generate go tool tandem gen

// Keeper has the handlers.
type Keeper struct{}

// New returns them.
func New() *Keeper { return new(Keeper) }

//tandem:handler
func (*Keeper) onPut(tx *app.Tx, m *Put) error {
	bin, _ := State(tx).Bins().GetOrAdd(m.Bin)
	bin.SetCount(bin.Count() + m.Amount)
	return nil
}

//tandem:handler
func (*Keeper) onLabel(tx *app.Tx, m *Label) error {
	bin, _ := State(tx).Bins().GetOrAdd(m.Bin)
	bin.SetTag(Tag{Label: m.Label})
	bin.Tags().Insert(0, bin.Tag())
	return nil
}

//tandem:handler
func (*Keeper) onDrop(tx *app.Tx, m *Drop) error {
	State(tx).Bins().Delete(m.Bin)
	return nil
}

//tandem:query
func (*Keeper) onPeek(tx *app.Tx, m *Peek) (*Sight, error) {
	sight := new(Sight)
	if bin, found := State(tx).Bins().Get(m.Bin); found {
		sight.Count = bin.Count()
	}
	return sight, nil
}
