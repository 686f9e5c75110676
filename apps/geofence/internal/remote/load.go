package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// Load streams definitions to the master, which is far quicker than a call for
// each, and waits until the processor has them. They must have been checked:
// one that the master refuses becomes a dead letter, which fails the load.
func (s *System) Load(ctx context.Context, definitions iter.Seq[fleet.AdminMessage]) error {
	sender, err := fleet.Admin.Dial(ctx, s.at.Master, s.options)
	if err != nil {
		return err
	}
	for definition := range definitions {
		if err = sender.Send(ctx, definition); err != nil {
			break
		}
	}
	if err := errors.Join(err, sender.Close(ctx)); err != nil {
		return err
	} else if err := s.firstRefusal(ctx); err != nil {
		return err
	}
	return s.Publish(ctx)
}

func (s *System) firstRefusal(ctx context.Context) error {
	letters, err := client.Manage(ctx, s.at.Master, client.Channel{Model: fleet.Admin.Name().Model, Name: transport.DeadLetters}, s.options)
	if err != nil {
		return err
	}
	defer letters.Close()
	listed, err := letters.List(ctx, transport.Position{})
	if err != nil || len(listed) == 0 {
		return err
	}
	var letter transport.DeadLetter
	if err := letter.Decode(listed[0].Payload); err != nil {
		return err
	}
	return fmt.Errorf("the master refused a definition: %s", letter.Cause)
}
