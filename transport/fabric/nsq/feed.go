package nsq

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	gonsq "github.com/nsqio/go-nsq"
)

// feed is a reader's subscription at one nsqd. It ignores failures to write, since its next read fails too.
type feed struct {
	*connection

	mutex      sync.Mutex
	held       map[gonsq.MessageID]time.Time // since when, for each message that is not finished
	credit     credit
	commanding sync.Mutex // keeps RDY commands in the order in which they were worked out
}

func newFeed(c *connection, window int) *feed {
	return &feed{connection: c, held: map[gonsq.MessageID]time.Time{}, credit: credit{window: min(window, c.maxRdy), floor: 1}}
}

// sendWithCredit sends commands, after a RDY if one is due.
func (f *feed) sendWithCredit(commands ...*gonsq.Command) {
	f.commanding.Lock()
	defer f.commanding.Unlock()
	f.mutex.Lock()
	count, isDue := f.credit.update(len(f.held))
	f.mutex.Unlock()
	if isDue {
		commands = slices.Insert(commands, 0, gonsq.Ready(count))
	}
	if len(commands) > 0 {
		_ = f.send(commands...)
	}
}

// run passes messages to the reader until either ends.
func (f *feed) run(r *reader) error {
	var tending sync.WaitGroup
	defer tending.Wait()
	defer f.close()
	tending.Go(func() { f.tend(r.alive, f.terms.timeout/3) })
	for {
		if f.in.Buffered() < bodyOffset { // so the next read may wait for nsqd
			f.sendWithCredit()
		}
		next, err := f.next()
		switch {
		case err != nil:
			return err
		case next.kind == gonsq.FrameTypeMessage:
			f.receive(r, next)
		case next.is("CLOSE_WAIT"):
			return f.handBack()
		case next.kind == gonsq.FrameTypeError && !isAboutTimedOutMessage(next):
			return refusal(next.data)
		}
	}
}

func isAboutTimedOutMessage(f frame) bool {
	return bytes.HasPrefix(f.data, []byte("E_FIN_FAILED")) || bytes.HasPrefix(f.data, []byte("E_TOUCH_FAILED"))
}

func (f *feed) receive(r *reader, message frame) {
	a := arrival{receipt{f, message.id()}, message.body()}
	f.mutex.Lock()
	_, repeated := f.held[a.id]
	f.held[a.id] = time.Now()
	f.credit.note(len(message.data))
	f.mutex.Unlock()
	// One that timed out while it was held needs no second turn: finishing the first finishes it.
	if !repeated && r.room.Acquire(r.alive, a.weight()) == nil {
		select {
		case r.unread <- a:
		case <-r.alive.Done():
		}
	}
}

func (f *feed) finish(ids []gonsq.MessageID) {
	commands := make([]*gonsq.Command, len(ids))
	f.mutex.Lock()
	for i, id := range ids {
		delete(f.held, id)
		commands[i] = gonsq.Finish(id)
	}
	f.mutex.Unlock()
	f.sendWithCredit(commands...)
}

// tend keeps nsqd from timing out what a slow reader holds, and starts a clean close when the reader ends.
func (f *feed) tend(alive context.Context, period time.Duration) {
	for {
		select {
		case <-time.After(period):
			f.mutex.Lock()
			f.credit.endPeriod()
			f.mutex.Unlock()
			f.sendWithCredit(f.forHeld(period, gonsq.Touch)...)
		case <-f.closed:
			return
		case <-alive.Done():
			defer time.AfterFunc(closeTimeout, f.close).Stop()
			_ = f.send(gonsq.StartClose())
			<-f.closed
			return
		}
	}
}

// forHeld returns a command for each message that has been held for at least age.
func (f *feed) forHeld(age time.Duration, command func(gonsq.MessageID) *gonsq.Command) (commands []*gonsq.Command) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for id, since := range f.held {
		if time.Since(since) >= age {
			commands = append(commands, command(id))
		}
	}
	return commands
}

// handBack waits for nsqd to hang up, since closing a socket with input unread could discard the last commands.
func (f *feed) handBack() error {
	requeue := func(id gonsq.MessageID) *gonsq.Command { return gonsq.Requeue(id, 0) }
	err := errors.Join(f.send(f.forHeld(0, requeue)...), f.socket.CloseWrite())
	_, _ = io.Copy(io.Discard, f.in)
	return errors.Join(err, io.EOF)
}
