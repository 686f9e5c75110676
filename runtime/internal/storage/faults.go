package storage

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal/retained"
)

// Why a segment has not been repaired.
var (
	ErrNoSoundCopy = errors.New("no node has a sound copy")
	ErrPeerAway    = errors.New("the peer, which may have a sound copy, is not connected")
	errInterrupted = errors.New("the node has reloaded its state")
)

// fault is a retained segment whose file is not known to be sound.
type fault struct {
	id    retained.ID
	state faultState
	flaw  retained.Flaw
	cause string // what is wrong, with the file's name

	repair  *repair  // nil unless one is under way
	attempt *Attempt // the latest that somebody has asked for, or nil
	retryAt time.Duration
}

type faultState int

const (
	suspected faultState = iota // a read has failed, and the file is yet to be checked
	unsound                     // it must be copied or repaired
	lost                        // no node has a sound copy
	mended                      // it is sound, and waits for an fsync
	obsolete                    // the state no longer has it, though a restart may
	faultStates
)

// Attempt is one try at making a segment sound, for which any goroutine may wait.
type Attempt struct {
	done chan struct{}
	err  error
}

// Done returns a channel that is closed when the attempt has ended.
func (a *Attempt) Done() <-chan struct{} { return a.done }

// Err returns nil if the segment is sound. It may be called only after Done.
func (a *Attempt) Err() error { return a.err }

func (a *Attempt) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

// end does nothing to an attempt that is nil or has ended.
func (a *Attempt) end(err error) {
	if a != nil && !a.ended() {
		a.err = err
		close(a.done)
	}
}

// faults is the segments that are not known to be sound, and the list of them that is kept on disk.
type faults struct {
	byID   map[retained.ID]*fault
	counts [faultStates]int

	// saved <= changes
	changes uint64 // to what the list on disk should be
	saved   uint64
}

func (fs *faults) add(id retained.ID) *fault {
	f := &fault{id: id, state: suspected}
	fs.byID[id] = f
	fs.counts[suspected]++
	return f
}

func (fs *faults) remove(f *fault) {
	delete(fs.byID, f.id)
	fs.counts[f.state]--
	if f.state.isListed() {
		fs.changes++
	}
}

func (fs *faults) setState(f *fault, state faultState) {
	if f.state.isListed() != state.isListed() {
		fs.changes++
	}
	fs.counts[f.state]--
	fs.counts[state]++
	f.state = state
}

func (s faultState) isListed() bool { return s != suspected && s != mended }

// inState returns the faults that have a state, in the order of their segments.
func (fs *faults) inState(state faultState) []*fault {
	if fs.counts[state] == 0 {
		return nil
	}
	found := slices.DeleteFunc(slices.Collect(maps.Values(fs.byID)), func(f *fault) bool { return f.state != state })
	slices.SortFunc(found, func(a, b *fault) int { return a.id.Compare(b.id) })
	return found
}

func (fs *faults) list() retained.Unsound {
	list := retained.Unsound{}
	for id, f := range fs.byID {
		if f.state.isListed() {
			list[id] = f.flaw
		}
	}
	return list
}
