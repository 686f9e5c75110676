package site

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// ErrInstalled is the end of a node whose journal has been replaced by the primary
// site's snapshot. The host should open another on the same folder, at once.
var ErrInstalled = errors.New("the node has taken the primary site's snapshot")

// transfer is the primary site's snapshot, on its way to a standby's disk. It
// outlasts a link, and until it is whole the standby keeps the state that it had.
type transfer struct {
	plan       ship.Plan
	bundle     []byte
	unstaged   bool // the bundle is yet to be stored
	begun      bool
	complete   bool
	installing bool

	stage *ship.Stage // the worker's
}

// isBusy reports whether the next bundle must wait. It is false of no transfer.
func (t *transfer) isBusy() bool { return t != nil && (!t.begun || t.unstaged) }

func (t *transfer) close() {
	if t.stage != nil {
		t.stage.Close()
	}
}

func (r *relay) discardTransfer() {
	if t := r.transfer; t != nil && !t.installing {
		r.transfer = nil
		r.site.cleanups = append(r.site.cleanups, t.close)
		r.site.replica.Sites.Isolate(false)
	}
}

// advanceTransfer gives the worker its next job for the transfer, if there is one.
func (r *relay) advanceTransfer() {
	s := r.site
	t := r.transfer
	if t == nil || t.installing {
		return
	}
	sites := &s.replica.Sites
	sites.Isolate(t.complete)
	if t.complete && sites.Alone() {
		s.log.DropBackup()
	}
	// A snapshot of the node's own would remove the staged generation, and be removed by it.
	still := s.log.Still()
	switch {
	case !s.Idle():
	case !t.begun && still:
		r.beginTransfer(t)
	case t.unstaged:
		r.runForTransfer(t, func() error { return t.stage.Add(t.bundle) }, func() { t.unstaged = false })
	case t.complete && still && sites.Alone():
		t.installing = true
		s.worker.Start(t.stage.Install, r.installed)
	}
}

func (r *relay) beginTransfer(t *transfer) {
	s := r.site
	lacked := replica.Tail{After: t.plan.Shared.Seq, Last: s.log.Last()}
	cluster := s.replica.Folder().Cluster
	var dir string
	r.runForTransfer(t, func() (err error) {
		if t.plan.Parted {
			dir, err = s.config.Asides.Write(lacked, cluster)
			if err != nil {
				return fmt.Errorf("setting aside the records that it lacks: %w", err)
			}
		}
		t.stage, err = ship.NewStage(s.config.Journal, t.plan.Base)
		return err
	}, func() {
		t.begun = true
		if dir != "" {
			s.config.Asides.Note(dir)
			s.env.Log.Error("records that were made here never reached the primary site, and have been set aside", "after", t.plan.Shared, "last", lacked.Last, "dir", dir)
		}
	})
}

func (r *relay) runForTransfer(t *transfer, work func() error, done func()) {
	s := r.site
	s.worker.Start(work, func(err error) {
		switch {
		case t != r.transfer:
		case err == nil:
			done()
		default:
			s.report(fmt.Errorf("cannot take the primary site's snapshot: %w", err))
			r.hangUp()
			r.discardTransfer()
			s.dialer.hangUp(s.env.Now() + s.timeouts().doubt())
		}
	})
}

func (r *relay) installed(err error) {
	e := r.site.env
	switch {
	case err != nil:
		e.Fail(err)
	case e.Stopping:
		e.Fail(env.ErrStopped)
	default:
		e.Fail(ErrInstalled)
	}
}
