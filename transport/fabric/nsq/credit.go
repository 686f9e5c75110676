package nsq

const (
	// A reader that has had nothing lately still allows so much on its way.
	floorBytes = 32 << 10
	maxFloor   = 256
)

// credit works out a reader's RDY count. nsqd starts a message's timeout when it sends it. If a slow link
// had more on its way than it carries in that time, every FIN would be late, and every message repeated for ever.
// So the messages on their way are at most those that arrived in a period, which is a third of the timeout.
type credit struct {
	window int // the most that it ever allows
	floor  int
	told   int // the last RDY count

	arrivals, lastArrivals int // in this period, and in the one before
}

func (c *credit) note(messageBytes int) {
	c.arrivals++
	c.floor = min(max(floorBytes/messageBytes, 1), maxFloor)
}

func (c *credit) endPeriod() { c.arrivals, c.lastArrivals = 0, c.arrivals }

// update returns the count for a reader that holds some messages, and whether it has changed enough to be sent.
func (c *credit) update(held int) (count int, isDue bool) {
	count = min(held+max(c.arrivals, c.lastArrivals, c.floor), c.window)
	slack := c.told / 4
	mustRise := count > c.told && (held >= c.told || count == c.window)
	isDue = mustRise || count > c.told+slack || count < c.told-slack
	if isDue {
		c.told = count
	}
	return count, isDue
}
