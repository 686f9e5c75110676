package reshard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
)

const accounts = 2000

// load sends, calls and subscribes without a pause, and checks every result
// against what one machine that never failed would give.
type load struct {
	*world
	stopping chan struct{}
	senders  sync.WaitGroup

	mutex     sync.Mutex
	accounts  map[string]*tally.Total
	raises    uint64
	awaited   map[tally.Total]bool
	reminders map[tally.Reminder]bool
	sent      int
}

func (w *world) startLoad(keeper, echo launch.Pair) *load {
	l := &load{world: w, stopping: make(chan struct{}), accounts: map[string]*tally.Total{}, awaited: map[tally.Total]bool{}, reminders: map[tally.Reminder]bool{}}
	adds, err := tally.Adds.Dial(w.ctx, keeper.Addresses(), w.options)
	must(w.T, err)
	calls, err := tally.Calls.Connect(w.ctx, keeper.Addresses(), w.options)
	must(w.T, err)
	echoes, err := tally.Echoes.Subscribe(w.ctx, echo.Addresses(), w.options)
	must(w.T, err)
	audit := w.options
	audit.Group, audit.Filter = "audit", "@type=Reminder"
	reminders, err := tally.Totals.Subscribe(w.ctx, keeper.Addresses(), audit)
	must(w.T, err)

	var readers sync.WaitGroup
	reading, stop := context.WithCancel(w.ctx)
	w.Cleanup(func() { stop(); readers.Wait(); l.senders.Wait(); calls.Close() })
	readers.Go(func() { defer echoes.Close(); read(reading, l, echoes.Next, echoes.Ack, l.awaited) })
	readers.Go(func() { defer reminders.Close(); read(reading, l, reminders.Next, reminders.Ack, l.reminders) })
	l.senders.Go(func() { l.report(errors.Join(l.send(adds), adds.Close(w.ctx))) })
	for teller := range int32(4) {
		l.senders.Go(func() { l.report(l.call(calls, teller*100)) })
	}
	return l
}

func (l *load) report(err error) {
	if err != nil && !l.Failed() {
		l.Error(err)
	}
}

func (l *load) rest(d time.Duration) (stopped bool) {
	select {
	case <-time.After(d):
		return false
	case <-l.stopping:
		return true
	}
}

func (l *load) send(adds tally.AddsSender) error {
	random := rand.New(rand.NewPCG(1, 2))
	for !l.rest(time.Millisecond) {
		for range 10 {
			if err := adds.Send(l.ctx, l.next(random)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *load) next(random *rand.Rand) tally.AddsMessage {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.sent++; l.sent%2000 == 0 {
		for _, account := range l.accounts {
			account.Bonus++
		}
		l.raises++
		return &tally.Raise{Name: fmt.Sprint(l.raises)}
	}
	add := &tally.Add{Account: fmt.Sprint("account-", random.IntN(accounts)), Remind: random.IntN(5) == 0}
	if l.sent <= 4 {
		add.Note = strings.Repeat("x", 600<<10) // more than one step of a reshard carries
	} else if random.IntN(4) == 0 {
		add.Note = "note"
	}
	if l.accounts[add.Account] == nil {
		l.accounts[add.Account] = &tally.Total{Account: add.Account}
	}
	total := l.accounts[add.Account]
	total.Count++
	total.Raises, total.Notes, total.Recent = l.raises, total.Notes+uint64(len(add.Note)), max(total.Count, 3)-2
	if l.awaited[*total] = true; add.Remind {
		l.reminders[tally.Reminder{Account: add.Account, Count: total.Count}] = true
	}
	return add
}

func (l *load) call(calls tally.CallsCaller, firstTeller int32) error {
	const tellers = 20
	for n := 0; !l.rest(2 * time.Millisecond); n++ {
		teller := firstTeller + int32(n%tellers)
		if bumps, err := calls.Bump(l.ctx, &tally.Bump{Teller: teller}); err != nil {
			return err
		} else if want := uint64(n/tellers + 1); bumps.Count != want {
			return fmt.Errorf("teller %d has had %d bumps, want %d", teller, bumps.Count, want)
		}
	}
	return nil
}

func read[Message any, Wanted comparable](ctx context.Context, l *load, next func(context.Context) (Message, error), ack func(), awaited map[Wanted]bool) {
	for {
		m, err := next(ctx)
		if ctx.Err() != nil {
			return
		}
		l.mutex.Lock()
		if got, ok := any(m).(*Wanted); ok && awaited[*got] {
			delete(awaited, *got)
		} else if err == nil {
			l.report(fmt.Errorf("%+v is wrong, or a repeat", m))
		}
		l.mutex.Unlock()
		if ack(); err != nil {
			l.report(err)
			return
		}
	}
}

// advance waits until some more messages have been sent, and the results have nearly caught up.
func (l *load) advance() {
	l.Helper()
	l.mutex.Lock()
	goal := l.sent + 2500
	l.mutex.Unlock()
	l.await(func() bool { return l.sent >= goal && len(l.awaited) < 2000 })
}

func (l *load) await(done func() bool) {
	l.Helper()
	must(l.T, launch.Await(l.ctx, "the results", func(context.Context) error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if !done() && !l.Failed() {
			return fmt.Errorf("%d totals and %d reminders of %d messages have not come", len(l.awaited), len(l.reminders), l.sent)
		}
		return nil
	}))
	if l.Failed() {
		l.FailNow()
	}
}

func (l *load) finish(keeper launch.Shards) {
	l.Helper()
	close(l.stopping)
	l.senders.Wait()
	l.await(func() bool { return len(l.awaited)+len(l.reminders) == 0 })
	calls, err := tally.Calls.Connect(l.ctx, keeper[0].Addresses(), l.options)
	must(l.T, err)
	defer calls.Close()
	found := 0
	for index := range calls.Shards() {
		census, err := calls.OnShard(index).Survey(l.ctx, &tally.Survey{})
		must(l.T, err)
		if found += int(census.Accounts); census.Raises != l.raises || census.Started != 1 || int(census.Accounts) < len(l.accounts)/len(keeper)*3/4 {
			l.Errorf("shard %d has %+v, of %d raises and %d accounts", index, census, l.raises, len(l.accounts))
		}
		must(l.T, keeper[index].Compare(l.ctx))
	}
	if found != len(l.accounts) || calls.Shards() != len(keeper) {
		l.Errorf("%d shards have %d accounts, want %d and %d", calls.Shards(), found, len(keeper), len(l.accounts))
	}
	if log := l.log.String(); strings.Contains(log, "ERROR") || strings.Contains(log, " ERR ") {
		l.Error("an error was logged")
	}
}
