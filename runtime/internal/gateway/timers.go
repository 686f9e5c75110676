package gateway

import (
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
)

// One transaction of a listing looks at this many slots, which takes well under a millisecond.
const timersPerPage = 1024

// WithTimers runs work on the timers, as a transaction of this node, if it is the primary.
type WithTimers func(readOnly bool, work func(*builtin.Timers)) error

// timers serves the routes by which an operator lists and cancels timers.
type timers struct {
	*Gateway
	with WithTimers
}

func (t timers) list(w http.ResponseWriter, r *http.Request) error {
	query, err := queryOf(r, "message")
	if err != nil {
		return err
	}
	var only *model.Struct
	for _, m := range t.schema.Messages {
		if name := query.Get("message"); name == m.Name || name == m.FirstName() {
			only = m
		}
	}
	if only == nil && query.Has("message") {
		return refuse(http.StatusNotFound, "the model has no message %.100q", query.Get("message"))
	}
	if err := t.listings.take(); err != nil {
		return err
	}
	defer t.listings.give()
	out := newStream(w, r)
	for from := 0; ; {
		var page []builtin.Timer
		err := t.with(true, func(all *builtin.Timers) { page, from = all.Page(from, timersPerPage) })
		if err != nil {
			return out.end(refuse(http.StatusConflict, "%v", err))
		}
		for _, timer := range page {
			if only == nil || timer.Message.Type == only.ID {
				out.write("id", timer.ID, t.presentTimer(timer))
			}
		}
		if from == 0 || out.err != nil {
			return out.end(nil)
		}
	}
}

func (t timers) presentTimer(timer builtin.Timer) admin.Timer {
	shown := admin.Timer{ID: timer.ID, Due: time.Unix(0, timer.Due).UTC(), Message: t.present(timer.Message)}
	if timer.Period > 0 {
		shown.Every = time.Duration(timer.Period).String()
	}
	return shown
}

func (t timers) cancel(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	cancelled := false
	err := t.with(false, func(all *builtin.Timers) { cancelled = all.CancelByID(id) })
	switch {
	case err != nil:
		return refuse(http.StatusConflict, "%v", err)
	case !cancelled:
		return refuse(http.StatusUnprocessableEntity, "no timer %.40q is pending", id)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
