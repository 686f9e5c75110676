package poison

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// RefusalTime is how long after a death work is refused for its content. After that it is only
// a suspect again, because the same content may be harmless to a later state or build.
const RefusalTime = 10 * time.Minute

// Verdict is the error for work that the Guard will not run.
type Verdict struct {
	Stack string // of the handler, if this node has it
	First bool   // the work has not been refused before by this process
	how   string
}

func (v *Verdict) Error() string { return "poison: its handler " + v.how + ", so it was not run again" }

// Guard keeps the Note, and knows the suspects. It belongs to the node's goroutine.
type Guard struct {
	note     *Note
	suspects []suspect
	filter   [64]uint64 // a bit for each suspect, by the low 12 bits of its ID
}

type suspect struct {
	Death
	refused bool
}

// NewGuard returns a Guard that knows of no death.
func NewGuard(note *Note) *Guard { return &Guard{note: note} }

// Learn replaces the deaths that the Guard knows of.
func (g *Guard) Learn(deaths []Death) {
	*g = Guard{note: g.note}
	for _, d := range deaths {
		if d.Kind == Local {
			continue
		}
		if d.Evidence == Suspected && slices.ContainsFunc(g.suspects, d.repeats) {
			d.Evidence = Repeated // a backup takes over too soon to hear of its primary's death
		}
		g.suspects = append(g.suspects, suspect{Death: d})
		g.filter[d.ID/64%64] |= 1 << (d.ID % 64)
	}
}

// repeats reports whether another process died in the very same work, at about the same time.
func (d *Death) repeats(other suspect) bool {
	apart := time.Unix(d.Unix, 0).Sub(time.Unix(other.Unix, 0))
	return d.Work == other.Work && d.Run != other.Run && apart.Abs() <= RefusalTime
}

// Enter notes that a handler is about to run. If it reports true, Judge must be called first.
func (g *Guard) Enter(w *Work) (maySuspect bool) {
	g.note.Work = *w
	return g.filter[w.ID/64%64]&(1<<(w.ID%64)) != 0
}

// Judge returns a verdict if the work that has been entered must not run. A suspect that may run is on trial.
func (g *Guard) Judge(now time.Time) *Verdict {
	w := g.note.Work
	var verdict Verdict
	var firstRun uint64
	for i := range g.suspects {
		s := &g.suspects[i]
		if s.ID != w.ID {
			continue
		}
		g.note.Evidence = Repeated
		verdict.Stack = cmp.Or(s.Stack, verdict.Stack)
		if !s.countsAgainst(w, now) {
			continue
		}
		firstRun = cmp.Or(firstRun, s.Run)
		if how := s.proof(firstRun); how != "" {
			verdict.how = cmp.Or(verdict.how, how)
			verdict.First = verdict.First || !s.refused
			s.refused = true
		}
	}
	if verdict.how == "" {
		return nil
	}
	*g.note = Note{Run: g.note.Run}
	return new(verdict)
}

// countsAgainst reports whether a death is evidence against work that has the same ID.
func (d *Death) countsAgainst(w Work, now time.Time) bool {
	recent := now.Sub(time.Unix(d.Unix, 0)) <= RefusalTime
	if d.Attempt != w.Attempt {
		return recent && d.Evidence == Repeated
	}
	return recent || w.Kind != Call // a call may be repeated on purpose, with its key
}

// proof says what a death proves of its handler, given the first process that died in the same work.
func (d *Death) proof(firstRun uint64) string {
	switch {
	case d.Evidence == Stuck:
		return "did not return"
	case d.Evidence == Overflowed:
		return "overflowed its stack"
	case d.Evidence == Repeated, d.Run != firstRun:
		return fmt.Sprintf("ended the process more than once, last at %s", time.Unix(d.Unix, 0).UTC().Format(time.RFC3339))
	}
	return ""
}

// Leave notes that the handler has returned, which clears it of any suspicion.
func (g *Guard) Leave() {
	if g.note.Evidence != Suspected {
		g.acquit()
	}
	g.note.Kind = None
}

func (g *Guard) acquit() {
	g.note.Evidence = Suspected
	g.suspects = slices.DeleteFunc(g.suspects, func(s suspect) bool { return s.ID == g.note.ID })
}
