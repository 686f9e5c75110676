package parts

import "slices"

// Record is a row that has names of its own, as a JSON object or a feature's properties have. They are in the file's order.
type Record struct{ Names, Cells []string }

// Add appends a cell.
func (r *Record) Add(name, cell string) {
	r.Names = append(r.Names, name)
	r.Cells = append(r.Cells, cell)
}

// Inherit adds the cells of another record whose names this one lacks. Records that share their names are not disturbed.
func (r *Record) Inherit(other Record) {
	for i, name := range other.Names {
		if !slices.Contains(r.Names, name) {
			r.Names = slices.Clip(r.Names)
			r.Add(name, other.Cells[i])
		}
	}
}
