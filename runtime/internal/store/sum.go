package store

// Sum is the total weight of a map's live rows, whichever entity owns them.
// Like an index it is not replicated: each node keeps its own as rows change.
type Sum struct {
	weights slab[int64] // by slot; a row that weighs nothing has no entry
	total   int64
}

// AddSum adds a sum to a map.
func AddSum[K comparable, F, V any](f Field[K, F, V], weigh func(key *K, fields *F) int64) *Sum {
	sum := new(Sum)
	update := func(r *row[K, F], slot uint32) {
		var weight int64
		if r.live {
			weight = weigh(&r.key, &r.fields)
		}
		sum.set(slot, weight)
	}
	f.collection.orders = append(f.collection.orders, order[K, F]{update: update})
	f.collection.table.hasOrders = true
	f.collection.table.fieldOrders = true
	return sum
}

// Total returns the sum, with the changes of the transaction under way.
func (s *Sum) Total() int64 { return s.total }

func (s *Sum) set(slot uint32, weight int64) {
	held := s.weights.find(slot)
	switch {
	case held == nil && weight == 0:
		return
	case held == nil:
		held = s.weights.claim(slot)
	}
	s.total += weight - *held
	*held = weight
	if weight == 0 {
		s.weights.release(slot)
	}
}
