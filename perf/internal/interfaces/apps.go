package interfaces

import (
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/examples/orderbook"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	geofence = "geofence"
	module   = "github.com/tandem-platform/tandem/"
)

// Apps are the names of the apps.
var Apps = []string{geofence, "orderbook", "counter"}

// app is one shape of work: a program, and the one type of message that it is sent.
type app struct {
	name      string
	keys      int
	pkg       string
	arguments []string

	in          client.Channel
	out         string // a channel that must be read, if there is one
	messageName string
	messageType uint32

	// These append the message that has a number. They are safe for concurrent use.
	appendPayload, appendJSON func(b []byte, number uint64) []byte

	plan    *workload.Plan // only geofence has one
	defined uint64         // how many of its definitions have been sent

	reportsTimings bool // a gateway sends messages of its own too
}

func newApp(name string, keys int) *app {
	a := &app{name: name, keys: keys}
	switch name {
	case geofence:
		a.beGeofence()
	case "orderbook":
		a.beOrderBook()
	default:
		a.beCounter()
	}
	return a
}

// scatter returns a number below limit that has nothing to do with its neighbours'.
func scatter(number uint64, limit int) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	number *= goldenRatio
	return (number ^ number>>29) * goldenRatio >> 32 % uint64(limit)
}

// beCounter has string keys, and a reply and an output for each message.
func (a *app) beCounter() {
	a.pkg = module + "examples/counter/node"
	a.in = counter.Adds.Name()
	a.messageName = "Add"
	a.messageType = counter.TypeOfAdd
	appendName := func(b []byte, number uint64) []byte {
		return strconv.AppendUint(append(b, "customer/visits/"...), scatter(number, a.keys), 10)
	}
	a.appendPayload = func(b []byte, number uint64) []byte {
		return (&counter.Add{Name: string(appendName(make([]byte, 0, 32), number)), Amount: 2}).AppendTo(b)
	}
	a.appendJSON = func(b []byte, number uint64) []byte {
		return append(appendName(append(b, `{"name":"`...), number), `","amount":2}`...)
	}
}

// beOrderBook has ordered maps, decimals, and several changes for each message. Its keys are prices.
func (a *app) beOrderBook() {
	a.pkg = module + "examples/orderbook/node"
	a.in = orderbook.Orders.Name()
	a.out = orderbook.Trades.Name().Name
	a.messageName = "Place"
	a.messageType = orderbook.TypeOfPlace
	order := func(number uint64) orderbook.Place {
		return orderbook.Place{
			Side:  [...]orderbook.Side{orderbook.SideBuy, orderbook.SideSell}[number%2],
			Price: decimal.New(int64(1+scatter(number, a.keys)), 2), Quantity: uint32(1 + scatter(^number, 100)),
		}
	}
	a.appendPayload = func(b []byte, number uint64) []byte { return new(order(number)).AppendTo(b) }
	a.appendJSON = func(b []byte, number uint64) []byte {
		m := order(number)
		b = append(append(append(b, `{"side":"`...), m.Side.String()...), `","price":`...)
		b, _ = m.Price.AppendText(b) // it cannot fail
		return append(strconv.AppendUint(append(b, `,"quantity":`...), uint64(m.Quantity), 10), '}')
	}
}

// Fixes are a millisecond apart, from this time.
var firstFix = time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)

func (a *app) fix(number uint64) (fix workload.Fix) {
	a.plan.Fill(&fix, number)
	fix.At = firstFix.Add(time.Duration(number) * time.Millisecond)
	return fix
}

// appendFix appends a fix's vehicle, time, latitude and longitude, each after its label.
func (a *app) appendFix(b []byte, number uint64, labels *[4]string) []byte {
	const decimals = 6 // a tenth of a metre
	fix := a.fix(number)
	b = append(append(b, labels[0]...), fix.Vehicle.String()...)
	b = fix.At.AppendFormat(append(b, labels[1]...), time.RFC3339Nano)
	b = strconv.AppendFloat(append(b, labels[2]...), fix.Position.Lat, 'f', decimals, 64)
	return strconv.AppendFloat(append(b, labels[3]...), fix.Position.Lon, 'f', decimals, 64)
}

// beGeofence is the demo's job. Its keys are vehicles.
func (a *app) beGeofence() {
	const vehiclesPerRoute = 100
	a.pkg = module + "apps/geofence"
	a.arguments = []string{"processor"}
	a.in = client.Channel{Model: "fleet", Name: "fixes"}
	a.out = "alerts"
	a.messageName = "Fix"
	a.messageType = new(workload.Fix).ModelID()
	a.plan = workload.NewPlan(a.keys, max(1, a.keys/vehiclesPerRoute))
	a.appendPayload = func(b []byte, number uint64) []byte { return new(a.fix(number)).AppendTo(b) }
	a.appendJSON = func(b []byte, number uint64) []byte {
		return append(a.appendFix(b, number, &[...]string{`{"vehicle":"`, `","at":"`, `","position":{"lat":`, `,"lon":`}), "}}"...)
	}
}
