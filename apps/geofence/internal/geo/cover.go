package geo

// cover has a bit for each of a cell's 16 by 16 parts, set if some box touches
// that part. It ends most searches in one line of the processor's cache.
type cover [1 << partBits]uint16

const partBits = 4

// partsOf returns the parts of a cell that a box touches. It must touch some.
func (a box) partsOf(c cell, shift int) box {
	const last = 1<<partBits - 1
	parts, south, west := a.cells(shift-partBits), c.row<<partBits, c.column<<partBits
	return box{max(parts.south, south) - south, max(parts.west, west) - west, min(parts.north-south, last), min(parts.east-west, last)}
}

func columnsOf(parts box) uint16 { return uint16(uint32(2)<<parts.east - uint32(1)<<parts.west) }

func (c *cover) add(parts box) {
	for row := parts.south; row <= parts.north; row++ {
		c[row] |= columnsOf(parts)
	}
}

func (c *cover) meets(parts box) bool {
	var columns uint16
	for _, row := range c[parts.south : parts.north+1] {
		columns |= row
	}
	return columns&columnsOf(parts) != 0
}
