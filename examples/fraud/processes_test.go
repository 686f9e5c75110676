package fraud_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/examples/fraud/issuer"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/model/decimal"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestTheWindowSurvivesTheLossOfBothPrimaries(t *testing.T) {
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(8)
	must(t, err)
	start := func(name string, own []string, channel string, other []string) launch.Pair {
		command := []string{launchtest.Build(t, "./"+name+"/node"), "--subscribe", channel + "=" + other[0] + "," + other[1]}
		pair := group.NewPairAt(name, dir, [2]launch.Place{
			{Address: own[0], Admin: own[2], Command: command},
			{Address: own[1], Admin: own[3], Command: command},
		})
		must(t, pair.Start(ctx))
		return pair
	}
	issuers := start("issuer", addresses[:4], "verdicts", addresses[4:])
	screeners := start("screener", addresses[4:], "checks", addresses[:4])

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	requests, err := issuer.Requests.Connect(ctx, issuers.Addresses(), client.Options{})
	must(t, err)
	defer requests.Close()
	decisions, err := issuer.Decisions.Subscribe(ctx, issuers.Addresses(), client.Options{})
	must(t, err)
	defer decisions.Close()
	pay := func(number int, want string) {
		t.Helper()
		payment := fmt.Sprint(number)
		_, err := requests.Authorise(ctx, &issuer.Authorise{Payment: payment, Card: "card", Amount: decimal.Must("400")})
		must(t, err)
		m, err := decisions.Next(ctx)
		must(t, err)
		decisions.Ack()
		if status := m.(*issuer.Status); status.Payment != payment || describe(status) != want {
			t.Fatalf("payment %s: got %+v, want %s", payment, status, want)
		}
	}
	killPrimary := func(pair launch.Pair) {
		primary, _, err := pair.Roles(ctx)
		must(t, err)
		primary.Kill()
	}

	pay(1, approved)
	killPrimary(screeners)
	pay(2, approved)
	killPrimary(issuers)
	pay(3, tooMuch)
}
