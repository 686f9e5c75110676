package app

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/glue"
)

// Handlers is a type with //tandem: methods, once "tandem gen" has run.
type Handlers interface{ Bind() glue.Binding }

// Unhandled is what a //tandem:unhandled hook is given: a message that has no handler.
type Unhandled = glue.Unhandled

// Role is what a //tandem:role hook is given: the node's place in its pair.
type Role = admin.Role

// The roles.
const (
	Primary = admin.Primary
	Backup  = admin.Backup
	Standby = admin.Standby // it leads a pair that follows another site, and runs no handlers
	Joining = admin.Joining // catching up with the primary
	Waiting = admin.Waiting // none yet, or none any longer
)

// Join makes one app of several types of handlers, which share a model and its
// state. Each message may have one handler among them, and hooks run in the order given.
func Join(parts ...Handlers) Handlers { return joined(parts) }

type joined []Handlers

func (parts joined) Bind() (all glue.Binding) {
	for _, part := range parts {
		b := part.Bind()
		all.Err = errors.Join(all.Err, b.Err, clash(all, b))
		all.State = cmp.Or(all.State, b.State)
		all.Handlers, all.Derive = append(all.Handlers, b.Handlers...), append(all.Derive, b.Derive...)
		all.Start, all.Role = append(all.Start, b.Start...), append(all.Role, b.Role...)
		if b.Unhandled != nil {
			all.Unhandled = b.Unhandled
		}
	}
	if all.Err == nil {
		all.Err = checkJoinedMetrics(parts)
	}
	return all
}

func clash(a, b glue.Binding) error {
	if a.State != nil && b.State != nil && a.State.Schema != b.State.Schema {
		return errors.New("app.Join: the handlers are for different models; make one model that imports both")
	}
	if a.Unhandled != nil && b.Unhandled != nil {
		return errors.New("app.Join: there are two //tandem:unhandled hooks; keep one")
	}
	for _, first := range a.Handlers {
		for _, second := range b.Handlers {
			if first.Type == second.Type {
				return fmt.Errorf("app.Join: %s and %s handle the same message; keep one, and have it call the other", first.Method, second.Method)
			}
		}
	}
	return nil
}
