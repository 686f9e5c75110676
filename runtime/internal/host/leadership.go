package host

import (
	"context"
	"sync"
)

// term is a stretch of time in which the node leads throughout, or not at all.
type term struct {
	epoch uint64 // in which it began to lead, or 0
	over  context.Context
}

// leadership tells other goroutines of the node's terms.
type leadership struct {
	mutex   sync.Mutex
	current term // the node's goroutine alone changes it, and so may read it without the lock
	end     context.CancelFunc
}

// note is called after each step. An epoch that only adds or drops the backup begins no term.
func (l *leadership) note(epoch uint64) {
	if (l.current.epoch != 0) != (epoch != 0) {
		l.begin(epoch)
	}
}

func (l *leadership) begin(epoch uint64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.end != nil {
		l.end()
	}
	l.current.epoch = epoch
	l.current.over, l.end = context.WithCancel(context.Background())
}

func (l *leadership) now() term {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.current
}

// WhileLeading calls work each time that the node begins to lead, with a context
// that ends when it stops. It returns when ctx ends, or work fails before its own has.
func (h *Host) WhileLeading(ctx context.Context, work func(ctx context.Context, epoch uint64) error) error {
	for ctx.Err() == nil {
		if err := h.leadership.now().spend(ctx, work); err != nil {
			return err
		}
	}
	return nil
}

func (t term) spend(ctx context.Context, work func(ctx context.Context, epoch uint64) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.over, cancel)()
	if t.epoch != 0 {
		if err := work(ctx, t.epoch); err != nil && ctx.Err() == nil && t.over.Err() == nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}
