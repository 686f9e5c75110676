package track

import "time"

const (
	// ParkedKmh is the most that the device of a parked vehicle may give as its speed.
	ParkedKmh = 10

	wakingMetres        = 2000
	walkingMetresSecond = 1.4
)

// LeftAt returns the earliest time at which a parked vehicle can have left, given when and how far away it
// was next seen. A device that sleeps reports soon after it starts to move, so the way is taken at a walk.
// If the vehicle has gone far, its device may have been out of reach instead, and the time is zero.
func LeftAt(seenAt time.Time, metres float64) time.Time {
	if metres > wakingMetres {
		return time.Time{}
	}
	return seenAt.Add(-time.Duration(metres / walkingMetresSecond * float64(time.Second)))
}
