package store

// scan is a walk over every row as it was when the walk began, while
// transactions go on. A row about to change is emitted first, out of turn, so
// each is emitted once, and always before any operation that alters it.
type scan struct {
	emit    func(op []byte) // nil when no scan is under way
	number  uint32
	table   int
	slot    uint32
	scratch []byte
}

// BeginScan starts a scan between transactions, in place of any other. Each
// row reaches emit as an operation, which is valid only during the call.
func (s *Store) BeginScan(emit func(op []byte)) {
	s.scan = scan{emit: emit, number: s.scan.number + 1}
	for _, t := range s.tables {
		t.beginScan()
	}
}

// ScanNext emits one more row, or passes over some that it need not. It reports
// whether any are left.
func (s *Store) ScanNext() (more bool) {
	if s.scan.table == len(s.tables) {
		s.EndScan()
		return false
	}
	s.scan.slot, more = s.tables[s.scan.table].scanFrom(s.scan.slot)
	if !more {
		s.scan.table++
	}
	return true
}

// EndScan abandons the scan, if there is one.
func (s *Store) EndScan() { s.scan.emit, s.scan.scratch = nil, nil }

func (t *Table[K, F]) scanFrom(slot uint32) (next uint32, more bool) {
	if int(slot/pageRows) >= len(t.rows.pages) {
		return 0, false
	}
	end := (slot/pageRows + 1) * pageRows
	for p := t.rows.pages[slot/pageRows]; p != nil && slot < end; slot++ {
		if r := &p[slot%pageRows]; r.live && r.scanned != t.store.scan.number {
			t.capture(r, slot, &r.fields)
			return slot + 1, true
		}
	}
	return end, true
}

// capture emits a row with the given fields, if a scan still needs it.
func (t *Table[K, F]) capture(r *row[K, F], slot uint32, fields *F) {
	if scan := &t.store.scan; r.scanned != scan.number {
		r.scanned = scan.number
		scan.scratch = t.appendPlace(scan.scratch[:0], r, slot)
		start := len(scan.scratch)
		scan.scratch = t.entity.AppendChanges(scan.scratch, &t.zero, fields)
		if t.carried != nil {
			scan.scratch = t.carried.complete(scan.scratch, start, slot, t.carried.scanLayout)
		}
		scan.emit(scan.scratch)
	}
}

// isScanning must be true for capture to be called.
func (s *Store) isScanning() bool { return s.scan.emit != nil }
