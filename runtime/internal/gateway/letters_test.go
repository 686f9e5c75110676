package gateway_test

import (
	"log/slog"
	"slices"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

var deadLetters = client.Channel{Name: transport.DeadLetters}

// overdraw makes some dead letters.
func (s *site) overdraw(count int) {
	orders, err := till.Orders.Dial(s.ctx, s.Addresses(), client.Options{})
	must(s.t, err)
	for range count {
		must(s.t, orders.Send(s.ctx, &till.Withdraw{Amount: 1}))
	}
	must(s.t, orders.Close(s.ctx))
}

// expectLetters checks the sequences of a reader's next letters.
func (s *site) expectLetters(who string, reader *client.Subscriber, want ...uint64) {
	s.t.Helper()
	for _, seq := range want {
		m, err := reader.Next(s.ctx)
		must(s.t, err)
		if m.Position.Seq != seq {
			s.t.Fatalf("%s got letter %v, want the letters %v", who, m.Position, want)
		}
	}
}

func settledLetters(s *site) {
	s.overdraw(7)
	manager, err := client.Manage(s.ctx, s.Addresses(), deadLetters, client.Options{})
	must(s.t, err)
	defer manager.Close()
	letters, err := manager.List(s.ctx, transport.Position{})
	must(s.t, err)
	at := func(seq int) transport.Position { return letters[seq-1].Position }

	// Letters 1 and 2 leave the outbox. The others wait behind letter 3, and 7 is the last.
	s.depositOnes(1)
	must(s.t, manager.Retry(s.ctx, at(4)))
	for _, seq := range []int{1, 2, 5, 7} {
		must(s.t, manager.Discard(s.ctx, at(seq)))
	}
	var complaints launchtest.Log
	options := client.Options{After: at(1), Logger: slog.New(slog.NewTextHandler(&complaints, &slog.HandlerOptions{Level: slog.LevelError}))}
	watcher, err := client.Watch(s.ctx, s.Addresses(), deadLetters, options)
	must(s.t, err)
	defer watcher.Close()
	s.expectLetters("a watcher", watcher, 3, 6)

	s.Pair[primary].Kill()
	s.overdraw(1)
	s.expectLetters("a watcher, after a failover,", watcher, 8)
	var listed []string
	must(s.t, s.Pair[backup].Admin.DeadLetters(s.ctx, func(letter admin.DeadLetter) error {
		listed = append(listed, letter.Position)
		return nil
	}))
	if !slices.Equal(listed, []string{at(3).String(), at(6).String(), watcher.Position().String()}) {
		s.t.Errorf("HTTP lists %v", listed)
	}
	subscriber, err := client.Subscribe(s.ctx, s.Addresses(), deadLetters, options)
	must(s.t, err)
	defer subscriber.Close()
	s.expectLetters("a subscriber", subscriber, 3, 6, 8)
	if complaints.String() != "" {
		s.t.Errorf("the readers logged:\n%s", &complaints)
	}
}
