// Package envtest gives a test of one of a node's parts an Env whose time and workers it drives by hand.
package envtest

import (
	"log/slog"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/env"
)

// Env is an env.Env on a clock that stands still, and whose workers run only in Work.
type Env struct {
	*env.Env
	Logged strings.Builder

	elapsed time.Duration
	jobs    []func()
}

// New returns an Env with some limits, and defaults for the rest.
func New(limits env.Limits) *Env {
	e := new(Env)
	e.Env = &env.Env{
		Limits: limits.WithDefaults(), Log: slog.New(slog.NewTextHandler(&e.Logged, nil)), Clock: clock{e},
		NewRunner: func(string) env.Runner { return runner{e} },
	}
	return e
}

// Pass lets time go by, in steps short enough not to count as a pause.
func (e *Env) Pass(d time.Duration) {
	const step = 50 * time.Millisecond
	for ; d > 0; d -= step {
		e.elapsed += min(d, step)
		e.BeginStep()
	}
}

// Work runs the jobs that workers have been given, and reports whether there were any.
func (e *Env) Work() bool {
	jobs := e.jobs
	e.jobs = nil
	for _, job := range jobs {
		job()
	}
	return len(jobs) > 0
}

type clock struct{ env *Env }

func (c clock) Elapsed() time.Duration { return c.env.elapsed }
func (c clock) Wall() time.Time        { return time.Unix(1_800_000_000, 0).Add(c.env.elapsed) }

type runner struct{ env *Env }

func (r runner) Start(work func() error, done func(error)) {
	r.env.jobs = append(r.env.jobs, func() { done(work()) })
}

func (runner) Try(func() error) (bool, error) { return false, nil }
