package fleet

// Total returns how many fixes were ignored.
func (i Ignored) Total() uint64 {
	return i.Stale + i.Future + i.Inaccurate + i.NoPosition + i.Past + i.Unreadable
}

// Plus returns the sum of two sets of counts.
func (i Ignored) Plus(more Ignored) Ignored {
	return Ignored{
		Stale: i.Stale + more.Stale, Future: i.Future + more.Future, Inaccurate: i.Inaccurate + more.Inaccurate,
		NoPosition: i.NoPosition + more.NoPosition, Past: i.Past + more.Past, Unreadable: i.Unreadable + more.Unreadable,
	}
}

// Times returns the counts of some fixes that were all ignored for this reason.
func (r Reason) Times(count uint64) (i Ignored) {
	switch r {
	case ReasonStale:
		i.Stale = count
	case ReasonFuture:
		i.Future = count
	case ReasonInaccurate:
		i.Inaccurate = count
	case ReasonNoPosition:
		i.NoPosition = count
	case ReasonPast:
		i.Past = count
	case ReasonUnreadable:
		i.Unreadable = count
	}
	return i
}
