// Package museum is the app whose data and frames are kept as fixtures.
package museum

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// never keeps timers pending for as long as the fixtures are in use.
const never = 100 * 365 * 24 * time.Hour

// Handlers use every collection of the model.
type Handlers struct{}

// OnAcquire adds a work to each collection.
//
//tandem:handler
func (h *Handlers) OnAcquire(tx *app.Tx, m *Acquire) (*Inventory, error) {
	museum := State(tx)
	museum.SetAcquired(museum.Acquired() + 1)
	work, _ := museum.Works().GetOrAdd(m.Code)
	work.SetArtist(m.Artist)
	work.SetNumber(museum.Acquired())
	work.SetLabel(m.Label)
	frame, _ := work.Frame().GetOrAdd()
	frame.SetSize(m.Label.Size)
	wing, _ := museum.Wings().GetOrAdd(m.Label.Floor)
	wing.Codes().Add(m.Code)
	museum.Log().Insert(0, "acquired "+m.Code.String())
	museum.Arrivals().Push(m.Code)
	museum.Artists().Add(m.Artist)
	museum.Prices().Put(m.Code, m.Label.Price)
	museum.Years().Put(m.Label.Year, m.Code)
	museum.Tours().Append().SetCode(m.Code)
	museum.Waiting().Push().SetCode(m.Code)
	Timer(tx, &Lapse{Code: m.Code}).After(never)
	Timer(tx, &Inspect{Code: m.Code}).Every(never)
	inventory, err := h.OnCount(tx, nil)
	News.Send(tx, inventory)
	return inventory, err
}

// OnSell fails for a work that is not there.
//
//tandem:handler
func (*Handlers) OnSell(tx *app.Tx, m *Sell) error {
	museum := State(tx)
	if !museum.Works().Delete(m.Code) {
		return fmt.Errorf("there is no %v", m.Code)
	}
	museum.Prices().Delete(m.Code)
	museum.Arrivals().Pop()
	museum.Waiting().DeleteFront()
	Timer(tx, &Lapse{Code: m.Code}).Cancel()
	return nil
}

// OnCount lists the works by artist, which needs the index.
//
//tandem:query
func (*Handlers) OnCount(tx *app.Tx, _ *Count) (*Inventory, error) {
	inventory := &Inventory{Acquired: State(tx).Acquired()}
	for _, work := range State(tx).WorksByArtist().Ascending() {
		inventory.Codes = append(inventory.Codes, work.Code())
	}
	return inventory, nil
}
