package geo

import (
	"math"
	"math/bits"
	"slices"
)

// grid lists the spans that come within reach of each cubic cell. Cells are
// hashed into buckets, and those that collide share a list: that only adds
// candidates, so no key need be stored or compared.
type grid struct {
	perMetre float64 // cells
	shift    uint
	starts   []int32 // where each bucket's list begins
	spans    []uint32
}

func newGrid(spans []segment, reach float64) grid {
	var length float64
	for _, s := range spans {
		length += s.to.minus(s.from).length()
	}
	// Cells about as long as the spans keep both the lists and the grid small.
	size := max(4*reach, length/float64(len(spans)))
	g := grid{perMetre: 1 / size, shift: uint(64 - bits.Len(uint(8*len(spans))))}

	const usualCells = 5                                // that a span is near
	entries := make([]uint64, 0, usualCells*len(spans)) // a bucket, then a span
	for i, s := range spans {
		along := s.to.minus(s.from)
		steps := math.Floor(along.length()/size) + 1
		for step := 0.0; step < steps; step++ {
			a, b := s.from.plus(along.times(step/steps)), s.from.plus(along.times((step+1)/steps))
			g.eachBucket(a, b, reach, func(bucket uint64) { entries = append(entries, bucket<<32|uint64(i)) })
		}
	}
	slices.Sort(entries)
	g.starts = make([]int32, 1<<(64-g.shift)+1)
	entries = slices.Compact(entries)
	g.spans = make([]uint32, len(entries))
	for i, entry := range entries {
		g.spans[i] = uint32(entry)
		g.starts[entry>>32+1]++
	}
	for i := range g.starts[1:] {
		g.starts[i+1] += g.starts[i]
	}
	return g
}

// eachBucket visits the cells of the box that holds all within reach of a segment.
func (g *grid) eachBucket(a, b vector, reach float64, visit func(bucket uint64)) {
	for x := g.cell(min(a.x, b.x) - reach); x <= g.cell(max(a.x, b.x)+reach); x++ {
		for y := g.cell(min(a.y, b.y) - reach); y <= g.cell(max(a.y, b.y)+reach); y++ {
			for z := g.cell(min(a.z, b.z) - reach); z <= g.cell(max(a.z, b.z)+reach); z++ {
				visit(g.bucket(x, y, z))
			}
		}
	}
}

func (g *grid) cell(metres float64) uint64 {
	return uint64(int64((metres + 2*EarthRadius) * g.perMetre))
}

func (g *grid) bucket(x, y, z uint64) uint64 {
	return (x*0x9e3779b97f4a7c15 + y*0xc2b2ae3d27d4eb4f + z*0x165667b19e3779f9) >> g.shift
}

func (g *grid) near(p vector) []uint32 {
	bucket := g.bucket(g.cell(p.x), g.cell(p.y), g.cell(p.z))
	return g.spans[g.starts[bucket]:g.starts[bucket+1]]
}
