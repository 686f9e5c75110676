// Package queue is the one store under tandemq's front ends.
//
// A queue is a stream of messages in retained segments. Any number of readers
// may each read all of it, and the server keeps nothing for them. Its consumers
// share one cursor: each message goes to one of them, on a lease, until it is deleted.
//
// A Store lasts for one term of a primary. Its methods are safe for concurrent use, and
// return once what they did or saw is stable. After app.ErrTermOver a change
// may or may not have been made; after any other error, it has not.
package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Limits.
const (
	MaxQueues       = 10_000
	MaxNameBytes    = 200
	MaxChildren     = 64 // of one parent
	MaxMessageBytes = segment.MaxMessageBytes
	MaxBatchBytes   = 8 << 20
	MaxHeld         = 120_000 // in a queue, of each: leased; delayed; waiting behind a group's leased message
	MaxOriginals    = 1_000_000
	MaxProducers    = 10_000 // remembered by a queue; the idlest is forgotten
	MaxLabels       = 128
)

// The errors that a front end must tell apart. Others wrap them.
var (
	ErrNoQueue  = errors.New("there is no such queue")
	ErrInvalid  = errors.New("invalid")
	ErrTooLarge = errors.New("too large")
	ErrLimit    = errors.New("a limit is reached")
)

// The parts of the ledger that callers see.
type (
	// Settings are what may be chosen for a queue.
	Settings = ledger.Settings
	// Label is a name and a value, which a front end keeps with a queue.
	Label = ledger.Label
	// Envelope is what is stored with a body.
	Envelope = ledger.Envelope
)

// Store is a server's queues.
type Store struct {
	term       app.Term
	checkSpace func() error
	waits      waits

	surveying sync.Mutex

	// Only transactions change the map, so it follows the ledger in the same order.
	mutex  sync.RWMutex
	queues map[string]*Queue
	made   chan struct{} // closed and replaced whenever a queue is made
}

// Open returns the store of a node that has begun to lead. The leases that lasted as
// long as a connection end, since those went with the last primary.
//
// While checkSpace returns an error, sending fails with an ErrLimit.
func Open(term app.Term, checkSpace func() error) (*Store, error) {
	s := &Store{term: term, checkSpace: checkSpace, queues: map[string]*Queue{}, made: make(chan struct{})}
	return s, term.Transact(func(tx *app.Tx) error {
		for _, row := range ledger.State(tx).Queues().All() {
			b := openBook(tx, row)
			b.releaseUnending()
			s.register(b)
		}
		return nil
	})
}

func (s *Store) register(b *book) *Queue {
	q := newQueue(s, b)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.queues[q.name] = q
	close(s.made)
	s.made = make(chan struct{})
	return q
}

func (s *Store) unregister(q *Queue) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.queues, q.name)
}

// Get returns a queue, or ErrNoQueue.
func (s *Store) Get(name string) (*Queue, error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if q := s.queues[name]; q != nil {
		return q, nil
	}
	return nil, ErrNoQueue
}

// Await is Get that waits for the queue to be made, until ctx ends.
func (s *Store) Await(ctx context.Context, name string) (*Queue, error) {
	for {
		s.mutex.RLock()
		q, made := s.queues[name], s.made
		s.mutex.RUnlock()
		if q != nil {
			return q, nil
		}
		if _, err := pace.Receive(ctx, made); err != nil {
			return nil, err
		}
	}
}

// All returns the queues, by name.
func (s *Store) All() []*Queue {
	s.mutex.RLock()
	all := slices.Collect(maps.Values(s.queues))
	s.mutex.RUnlock()
	slices.SortFunc(all, func(a, b *Queue) int { return strings.Compare(a.name, b.name) })
	return all
}

// Use returns a queue, which it makes with some settings if there is none.
func (s *Store) Use(name string, settings Settings) (*Queue, error) {
	if q, err := s.Get(name); err == nil {
		return q, nil
	}
	q, _, err := s.Create(name, settings)
	return q, err
}

// Create is Use that says whether it made the queue, and returns only once that is stable.
//
// A queue named PARENT+CHILD gets a copy of each message that is sent to PARENT from then on.
func (s *Store) Create(name string, settings Settings) (q *Queue, made bool, err error) {
	if err := errors.Join(CheckName(name), checkSettings(name, settings)); err != nil {
		return nil, false, err
	}
	err = s.term.Transact(func(tx *app.Tx) (err error) {
		server := ledger.State(tx)
		if q, err = s.Get(name); err == nil {
			return nil
		} else if err := checkRoom(server, name); err != nil {
			return err
		}
		server.SetLastStream(server.LastStream() + 1)
		row, _ := server.Queues().GetOrAdd(name)
		row.SetStream(server.LastStream())
		row.SetNext(1)
		row.SetCursor(1)
		setup, _ := row.Setup().GetOrAdd()
		setup.SetSettings(settings)
		setup.SetIdentity(uuid.New())
		setup.SetCreated(tx.Now())
		setup.SetChanged(tx.Now())
		q, made = s.register(openBook(tx, row)), true
		return nil
	})
	return q, made, err
}

func checkRoom(server ledger.Server, name string) error {
	if server.Queues().Len() >= MaxQueues {
		return fmt.Errorf("%w: a server may have %d queues", ErrLimit, MaxQueues)
	}
	if parent, _, isChild := strings.Cut(name, "+"); isChild && len(childrenOf(server, parent)) >= MaxChildren {
		return fmt.Errorf("%w: a queue may have %d children", ErrLimit, MaxChildren)
	}
	return nil
}

func childrenOf(server ledger.Server, parent string) (children []ledger.Queue) {
	if !strings.Contains(parent, "+") {
		for _, child := range server.Queues().Range(parent+"+", parent+",") { // the comma follows the plus
			children = append(children, child)
		}
	}
	return children
}

func (s *Store) checkDisk() error {
	if err := s.checkSpace(); err != nil {
		return fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return nil
}

// Sync returns once the primary has fsynced all that has been done.
func (s *Store) Sync() error { return s.term.Sync() }

// CheckName returns an ErrInvalid unless every front end could name a queue so. No name is ever part of a path.
func CheckName(name string) error {
	unfit := func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '/' || r == '\\' }
	if name == "" || len(name) > MaxNameBytes || name == "." || name == ".." || !utf8.ValidString(name) || strings.ContainsFunc(name, unfit) {
		return fmt.Errorf("%w queue name %.40q: a name has 1 to %d bytes of UTF-8, with no space, control character or slash, and is not one or two dots", ErrInvalid, name, MaxNameBytes)
	}
	return nil
}

func checkSettings(name string, s Settings) error {
	switch {
	case s.KeepAge < 0 || s.KeepBytes < 0 || s.Delay < 0:
		return fmt.Errorf("%w settings: an age, a size or a delay is negative", ErrInvalid)
	case s.KeepAge > MaxDuration || s.Delay > MaxDuration:
		return fmt.Errorf("%w settings: an age or a delay is over 100 years", ErrInvalid)
	case s.DeadLetters == name || (s.DeadLetters == "") != (s.MaxReceives == 0):
		return fmt.Errorf("%w settings: dead letters need another queue, and a count of receives", ErrInvalid)
	case len(s.Labels) > MaxLabels:
		return fmt.Errorf("%w settings: a queue may have %d labels", ErrInvalid, MaxLabels)
	}
	return nil
}

// Survey asks about all the queues, in the order of their names. It leaves out queues that are deleted meanwhile.
func Survey[T any](s *Store, ask func(*Queue) (*T, error)) ([]*T, error) {
	queues := s.All()
	answers := make([]*T, len(queues))
	err := Each(queues, func(i int, q *Queue) error {
		answer, err := ask(q)
		if errors.Is(err, ErrNoQueue) {
			return nil
		}
		answers[i] = answer
		return err
	})
	return slices.DeleteFunc(answers, func(answer *T) bool { return answer == nil }), err
}

// Each visits items concurrently, and returns the first error. Calls to the store that
// are under way together share a batch, and so one wait for the disk or the backup.
func Each[T any](items []T, visit func(int, T) error) error {
	const maxCallers = 256
	var callers errgroup.Group
	callers.SetLimit(maxCallers)
	for i, item := range items {
		callers.Go(func() error { return visit(i, item) })
	}
	return callers.Wait()
}
