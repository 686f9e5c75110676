package market

// Add counts a label.
func (c *Counts) Add(label Label) {
	switch label {
	case LabelFirst:
		c.First++
	case LabelRise:
		c.Rise++
	case LabelDrop:
		c.Drop++
	case LabelFlat:
		c.Flat++
	}
}

// Total returns how many labels there are.
func (c *Counts) Total() uint64 { return c.First + c.Rise + c.Drop + c.Flat }

// Add adds another's figures.
func (t *Totals) Add(other *Totals) {
	t.Symbols += other.Symbols
	t.Counts.First += other.Counts.First
	t.Counts.Rise += other.Counts.Rise
	t.Counts.Drop += other.Counts.Drop
	t.Counts.Flat += other.Counts.Flat
	t.Quotes += other.Quotes
	t.Stale += other.Stale
	t.Trends += other.Trends
	t.OpenTrends += other.OpenTrends
	t.LateMoves += other.LateMoves
}
