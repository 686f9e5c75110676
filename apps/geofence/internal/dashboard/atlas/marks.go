package atlas

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/paulmach/orb"
)

// State is the most pressing thing that is true of a vehicle.
type State uint8

// The states, in the order in which they are drawn.
const (
	Normal State = iota
	Silent
	Speeding
	OffRoute
	states
)

// Vehicle is one that has a position.
type Vehicle struct {
	ID    string
	At    orb.Point
	State State
}

const (
	maxNamed  = 1500 // if more are in view, they are merged and nameless
	leastCell = 5    // pixels
	maxCells  = 50_000
	subpixels = 8
)

type mark struct {
	x, y  uint16
	state State
	count uint8
}

// Marks returns the vehicles in a view. In a crowd, those that are in one small
// square and the same state share a mark; so an alert is never merged away.
//
// The format is little-endian, and each array is aligned for a typed array:
//
//	uint32 × 3   Version; n, the number of marks; the number of vehicles in view
//	uint16 × 2n  x and y, in eighths of a pixel
//	uint8 × n    the State
//	uint8 × n    how many vehicles it stands for, up to 255
//	UTF-8        each id and a line feed, unless it is a crowd
func Marks(view View, vehicles []Vehicle) []byte {
	var marks []mark
	var names []byte
	for vehicle, at := range visible(view, vehicles) {
		if len(marks) == maxNamed {
			marks, count := merge(view, vehicles)
			return encode(marks, count)
		}
		marks, names = append(marks, markOf(vehicle, at)), append(append(names, vehicle.ID...), '\n')
	}
	return append(encode(marks, len(marks)), names...)
}

func visible(view View, vehicles []Vehicle) iter.Seq2[*Vehicle, orb.Point] {
	return func(yield func(*Vehicle, orb.Point) bool) {
		w := view.window()
		for i := range vehicles {
			vehicle := &vehicles[i]
			for shift := range w.copies(orb.Bound{Min: vehicle.At, Max: vehicle.At}) {
				if !yield(vehicle, w.pixel(vehicle.At, shift)) {
					return
				}
			}
		}
	}
}

func markOf(vehicle *Vehicle, at orb.Point) mark {
	return mark{x: uint16(at[0]*subpixels + 0.5), y: uint16(at[1]*subpixels + 0.5), state: vehicle.State, count: 1}
}

// merge fixes its squares to the world, not to the view, so that a pan picks the same vehicles.
func merge(view View, vehicles []Vehicle) (marks []mark, count int) {
	cell := max(leastCell, math.Ceil(math.Sqrt(view.Width*view.Height/maxCells)))
	left, top := view.Left-cell*math.Floor(view.Left/cell), view.Top-cell*math.Floor(view.Top/cell)
	columns, rows := int(view.Width/cell)+3, int(view.Height/cell)+3
	squares := make([][states]int32, columns*rows) // each is an index in marks, plus one
	for vehicle, at := range visible(view, vehicles) {
		count++
		index := &squares[int((at[1]+top)/cell)*columns+int((at[0]+left)/cell)][vehicle.State]
		if *index == 0 {
			marks = append(marks, markOf(vehicle, at))
			*index = int32(len(marks))
		} else if shared := &marks[*index-1]; shared.count < math.MaxUint8 {
			shared.count++
		}
	}
	return marks, count
}

func encode(marks []mark, inView int) []byte {
	out := make([]byte, 0, 12+6*len(marks))
	for _, number := range []int{Version, len(marks), inView} {
		out = binary.LittleEndian.AppendUint32(out, uint32(number))
	}
	for _, m := range marks {
		out = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(out, m.x), m.y)
	}
	for _, m := range marks {
		out = append(out, byte(m.state))
	}
	for _, m := range marks {
		out = append(out, m.count)
	}
	return out
}
