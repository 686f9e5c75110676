package model

// A value is copied whole, and rows are allocated 256 at a time. Values within
// values could otherwise multiply into a type too large for Go to compile.
const maxFlatBytes = 1 << 20

// flatSizes bounds the memory that each type takes with all its values in place.
func (c *checker) flatSizes() {
	const widestScalar = 32
	sizes := map[*Struct]int{}
	var sizeOf func(s *Struct) int
	sizeOf = func(s *Struct) int {
		if size, known := sizes[s]; known {
			return size
		}
		sizes[s] = 0 // one that contains itself has been reported
		size := 0
		for _, f := range s.Fields {
			t := f.Type.Unwrapped()
			switch t.Kind {
			case ValueKind:
				size += sizeOf(c.structs[t.Name])
			case InlineKind:
				size += 1 + c.schema.Inline(t.Name).Max
			default:
				size += widestScalar
			}
		}
		if size > maxFlatBytes {
			c.problems.Add(s.Pos, "%s would take over %d MiB with its values in place; put some in lists", s.Name, maxFlatBytes>>20)
			size = 0
		}
		sizes[s] = size
		return size
	}
	for _, s := range c.schema.structs() {
		sizeOf(s)
	}
}
