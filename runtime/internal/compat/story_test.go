package compat

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/runtime/state"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

func acquire(code, artist string, year int32) *museum.Acquire {
	return &museum.Acquire{Code: museum.MustCode(code), Artist: artist, Label: museum.Label{
		Lent: true, Floor: -1, Room: 300, Year: year, Visits: 1 << 60, Title: "Étude", Photo: []byte{0, 0xff},
		Bought: time.Date(2001, 2, 3, 4, 5, 6, 7, time.UTC), Tour: 90 * time.Second,
		Serial: uuid.MustParse("123e4567-e89b-12d3-a456-426614174000"), Price: decimal.Must("-12.05"), Medium: museum.MediumInk,
		Size: museum.Size{Width: 0.5, Height: 1e100}, Note: state.Some(""), Owners: []string{"x", "y"},
	}}
}

func sell(code string) *museum.Sell { return &museum.Sell{Code: museum.MustCode(code)} }

// conversations are the first part of the story, in order, each on one connection.
var conversations = []struct {
	name string
	have func(ctx context.Context, t *testing.T, address string)
}{
	{"call", func(ctx context.Context, t *testing.T, address string) {
		desk, err := museum.Desk.Connect(ctx, address, client.Options{})
		must(t, err)
		defer desk.Close()
		_, err = desk.WithKey("first").Acquire(ctx, acquire("A", "Miró", 1925))
		must(t, err)
		if _, failed := errors.AsType[*client.Failure](desk.WithKey("failed").Sell(ctx, sell("W"))); !failed {
			t.Fatal("sold a work that is not there")
		}
	}},
	{"send", func(ctx context.Context, t *testing.T, address string) {
		send(ctx, t, address, "courier", acquire("B", "Klee", 1922), sell("X"), sell("Y"), sell("Z"), acquire("C", "Dürer", 1514))
	}},
	{"send-unnamed", func(ctx context.Context, t *testing.T, address string) {
		send(ctx, t, address, "", acquire("D", "Hokusai", 1831))
	}},
	{"subscribe", func(ctx context.Context, t *testing.T, address string) {
		news, err := museum.News.Subscribe(ctx, address, client.Options{Name: "press"})
		must(t, err)
		_, err = news.Next(ctx)
		must(t, err)
		news.Ack()
		must(t, news.Close())
	}},
	{"manage", func(ctx context.Context, t *testing.T, address string) {
		letters, err := client.Manage(ctx, address, client.Channel{Model: "museum", Name: transport.DeadLetters}, client.Options{})
		must(t, err)
		defer letters.Close()
		waiting, err := letters.List(ctx, transport.Position{})
		if must(t, err); len(waiting) != 3 {
			t.Fatalf("there are %d dead letters", len(waiting))
		}
		must(t, letters.Discard(ctx, waiting[1].Position)) // out of turn, which is kept as state
	}},
	{"refusal", func(ctx context.Context, t *testing.T, address string) {
		if _, err := client.Dial(ctx, address, client.Channel{Model: "museum", Name: "shop"}, client.Options{Name: "lost"}); !frame.IsFinal(err) {
			t.Fatalf("a channel that is not there got error %v", err)
		}
	}},
}

func send(ctx context.Context, t *testing.T, address, name string, messages ...museum.DeskMessage) {
	desk, err := museum.Desk.Dial(ctx, address, client.Options{Name: name})
	must(t, err)
	for _, m := range messages {
		must(t, desk.Send(ctx, m))
	}
	must(t, desk.Close(ctx))
}
