package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
)

const outageReport = 5 * time.Second

// dialer keeps a session open to the primary of another pair. Like a client, it dials all that pair's nodes at once, and keeps the one that leads.
type dialer struct {
	server  *Server
	env     *env.Env
	engine  *engine.Engine
	purpose purpose

	addresses []string
	sessions  []*session // by address
	dialAt    []time.Duration
	lastErr   error
	contactAt time.Duration // when it was last connected, or reported as not
}

// purpose is what a dialer's session is for.
type purpose interface {
	// hello returns what to say in the name of this node's cluster, or why not to dial now.
	hello(cluster string) (frame.Hello, *engine.Channel, error)
	// welcomed sets the session's phase, or returns why it must not be used.
	welcomed(s *session, w frame.Welcome) error
	// refused is told why a hello has failed, and returns the error to report.
	refused(err error) error
	reportOutage(cause error)
}

func newDialer(srv *Server, p purpose, addresses []string, dialAt time.Duration) dialer {
	return dialer{
		server: srv, env: srv.env, engine: srv.engine, purpose: p, addresses: addresses, contactAt: srv.env.Now(),
		sessions: make([]*session, len(addresses)), dialAt: slices.Repeat([]time.Duration{dialAt}, len(addresses)),
	}
}

func isOpen(s *session) bool { return s != nil && s.phase != closed }

func isWelcomed(s *session) bool { return isOpen(s) && s.phase != dialling }

func (d *dialer) advance(cluster string) {
	for _, s := range d.sessions {
		if isOpen(s) {
			d.watch(s)
		}
	}
	connected := slices.ContainsFunc(d.sessions, isWelcomed)
	for i, s := range d.sessions {
		switch {
		case connected && isOpen(s) && s.phase == dialling:
			s.close()
		case !connected && !isOpen(s):
			d.dial(i, cluster)
		}
	}
	overdue := d.env.Since(d.contactAt) > outageReport
	if overdue && !connected {
		d.purpose.reportOutage(d.lastErr)
	}
	if overdue || connected {
		d.contactAt = d.env.Now()
		d.lastErr = nil
	}
}

func (d *dialer) dial(i int, cluster string) {
	if d.env.Now() < d.dialAt[i] {
		d.env.WakeBy(d.dialAt[i])
		return
	}
	hello, channel, err := d.purpose.hello(cluster)
	if err != nil {
		d.lastErr = err
		d.dialAt[i] = d.env.RetryAt(frame.HelloTimeout)
		return
	}
	s := &session{Link: link.New(d.env, d.server.config.Network.Dial(d.addresses[i])), phase: dialling, dialer: d, channel: channel}
	s.SetLimit(frame.MaxBytes)
	s.Out = hello.AppendTo(s.Out)
	s.Flush()
	d.sessions[i] = s
	d.server.sessions = append(d.server.sessions, s)
}

// watch reads the welcome of a session that is dialling, and gives up on one that is silent.
func (d *dialer) watch(s *session) {
	if s.phase == dialling {
		if err := d.readWelcome(s); err != nil {
			s.fail(d.purpose.refused(err), d.engine)
			return
		}
	}
	timeout := frame.Silence
	if s.phase == dialling {
		timeout = 2 * frame.HelloTimeout
	}
	if s.Silence() > timeout {
		s.fail(errors.New("no answer"), d.engine)
	}
}

func (d *dialer) readWelcome(s *session) error {
	s.Flush()
	b, err := s.Next()
	if b == nil {
		return err
	}
	w, err := frame.ParseWelcome(b)
	if err != nil {
		return err
	}
	d.env.WakeNow()
	return d.purpose.welcomed(s, w)
}

func (d *dialer) failed(s *session, err error) {
	i := slices.Index(d.sessions, s)
	d.dialAt[i] = d.env.RetryAt(link.RedialDelay)
	if frame.IsFinal(err) {
		d.dialAt[i] = d.env.RetryAt(frame.HelloTimeout) // the other pair may yet be upgraded
	}
	// A primary's refusal says more than its backup's, which comes far more often.
	if frame.IsFinal(err) || !frame.IsFinal(d.lastErr) {
		d.lastErr = fmt.Errorf("%s: %w", d.addresses[i], err)
	}
}

// excuse is for a step in which the session is not read.
func (d *dialer) excuse() {
	for _, s := range d.sessions {
		if isWelcomed(s) {
			s.ExcuseSilence()
		}
	}
}

func (d *dialer) hangUp() {
	for _, s := range d.sessions {
		if s != nil {
			s.close()
		}
	}
}
