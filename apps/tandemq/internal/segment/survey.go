package segment

// Gap is a stretch of a segment in which no run can be read, and the messages that were there.
type Gap struct {
	Offset, End int64
	First, Next uint64
}

// Gaps returns where a segment's runs cannot be read. content is the file as far as its last run's end, with
// anything in place of what is missing. whole is the stretch that the runs should fill. Past limit gaps, the last takes in all the rest.
func Gaps(content []byte, whole Gap, limit int) (gaps []Gap) {
	offset := whole.Offset
	sequence := whole.First
	for offset < whole.End {
		run, size := runAt(content, offset)
		if size > 0 && run.First == sequence {
			offset += size
			sequence = run.Next()
			continue
		}
		gap := Gap{Offset: offset, End: whole.End, First: sequence, Next: whole.Next}
		if len(gaps)+1 < limit {
			gap.End, gap.Next = findRun(content, gap)
		}
		gaps = append(gaps, gap)
		offset = gap.End
		sequence = gap.Next
	}
	return gaps
}

// findRun returns the offset and first sequence of the first sound run after a gap's start, or else where the gap ends.
func findRun(content []byte, gap Gap) (offset int64, first uint64) {
	follows := func(offset int64) bool {
		run, size := runAt(content, offset)
		first = run.First
		return size > 0 && run.First > gap.First && run.Next() <= gap.Next
	}
	// The bad block's own length comes first, since a message in it may itself hold what looks like a run.
	if rest := content[gap.Offset:]; len(rest) >= PrefixBytes {
		size, _, err := Size(rest)
		offset = gap.Offset + int64(size)
		if err == nil && follows(offset) {
			return offset, first
		}
	}
	for offset = gap.Offset + 1; offset < gap.End; offset++ {
		if follows(offset) {
			return offset, first
		}
	}
	return gap.End, gap.Next
}

// runAt returns the run at an offset and its size, which is zero unless a sound run is there.
func runAt(content []byte, offset int64) (Run, int64) {
	if offset+PrefixBytes > int64(len(content)) {
		return Run{}, 0
	}
	rest := content[offset:]
	size, kind, err := Size(rest)
	if err != nil || kind != KindRun || size > len(rest) {
		return Run{}, 0
	}
	run, err := ParseRun(rest[:size])
	if err != nil {
		return Run{}, 0
	}
	return run, int64(size)
}
