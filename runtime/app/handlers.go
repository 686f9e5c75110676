package app

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/glue"
)

// Handlers is implemented by a type that has //tandem: methods. The command "tandem gen" writes its
// Bind method.
type Handlers interface{ Bind() glue.Binding }

// Unhandled is a message that has no handler. It is the argument of a //tandem:unhandled hook.
type Unhandled = glue.Unhandled

// Role is the part that a node plays in its pair. It is the argument of a //tandem:role hook.
type Role = admin.Role

// The roles.
const (
	Primary = admin.Primary // runs the handlers
	Backup  = admin.Backup  // in sync with the primary, and able to take over
	Standby = admin.Standby // leads a pair that follows another site, and runs no handlers
	Joining = admin.Joining // catching up with the primary
	Waiting = admin.Waiting // has no role yet, or has lost its role
)

// Join makes one app of several types of handlers, which share a model and its state. Only one of the
// parts may handle each message. Their hooks run in the order of the parts.
func Join(parts ...Handlers) Handlers { return joined(parts) }

type joined []Handlers

func (parts joined) Bind() (all glue.Binding) {
	for _, part := range parts {
		b := part.Bind()
		all.Err = errors.Join(all.Err, b.Err, clash(all, b))
		all.State = cmp.Or(all.State, b.State)
		all.Handlers = append(all.Handlers, b.Handlers...)
		all.Effects = append(all.Effects, b.Effects...)
		all.Answers = append(all.Answers, b.Answers...)
		all.Derive = append(all.Derive, b.Derive...)
		all.Migrations = append(all.Migrations, b.Migrations...)
		all.Start = append(all.Start, b.Start...)
		all.Role = append(all.Role, b.Role...)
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
