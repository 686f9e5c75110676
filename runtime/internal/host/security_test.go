package host_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

func TestAPairOverTLSLosesNothing(t *testing.T) {
	bothPollers(t, func(t *testing.T, portable bool) {
		r, ctx := newRealm(t), bounded(t)
		a, b, addresses := newPair(t, portable)
		r.enrol(a, "pair").start().awaitRole(admin.Primary)
		orders := dialWith(t, addresses, r.withCertificate(r.issue(secure.KindClient, "pair", secure.Write)))
		entries := subscribe(t, addresses, r.with(secure.Write))
		deposit(t, orders, 5000)
		r.enrol(b, "pair").start()
		a.awaitLog("with a backup in sync")

		// These fill every buffer on the way, and come back whole as dead letters, with nobody reading until the end.
		large := bytes.Repeat([]byte(rand.Text()), transport.MaxMessageBytes/26)
		letters, err := client.Subscribe(ctx, addresses, client.Channel{Name: transport.DeadLetters}, r.with(secure.Admin))
		must(t, err)
		defer letters.Close()
		for range 3 {
			must(t, orders.Sender.Send(ctx, 99, large))
		}
		must(t, orders.Flush(ctx))
		for range 3 {
			if m, err := letters.Next(ctx); err != nil || !bytes.Contains(m.Payload, large) {
				t.Fatalf("got %d bytes, error %v", len(m.Payload), err)
			}
		}
		deposit(t, orders, 5000)
		a.stop()
		deposit(t, orders, 5000)
		expectResults(t, entries, 1, 15_000)
	})
}

// deeds are all that a client can ask for, by the scope that each needs.
func deeds(t *testing.T, address string, options client.Options) map[secure.Scopes]map[string]func() error {
	ctx, letters := bounded(t), client.Channel{Name: transport.DeadLetters}
	closing := func(s *client.Subscriber, err error) error {
		if err == nil {
			s.Close()
		}
		return err
	}
	call := func(messageType uint32) error {
		caller, err := client.Connect(ctx, address, ledger.Calls.Name(), options)
		if err == nil {
			defer caller.Close()
			_, err = caller.Call(ctx, "", messageType, []byte{0x80})
		}
		return err
	}
	manage := func(channel client.Channel, do func(*client.Manager) error) error {
		manager, err := client.Manage(ctx, address, channel, options)
		if err != nil {
			return err
		}
		defer manager.Close()
		return do(manager)
	}
	list := func(m *client.Manager) error { _, err := m.List(ctx, transport.Position{}); return err }
	ack := func(m *client.Manager) error { return m.Ack(ctx, transport.Position{}) }
	const bump, peek = 4, 5
	return map[secure.Scopes]map[string]func() error{
		secure.Read: {
			"watch": func() error { return closing(client.Watch(ctx, address, ledger.Entries.Name(), options)) },
			"query": func() error { return call(peek) },
			"list":  func() error { return manage(ledger.Entries.Name(), list) },
		},
		secure.Write: {
			"call":      func() error { return call(bump) },
			"ack":       func() error { return manage(ledger.Reminders.Name(), ack) },
			"subscribe": func() error { return closing(client.Subscribe(ctx, address, ledger.Entries.Name(), options)) },
			"send": func() error {
				sender, err := client.Dial(ctx, address, ledger.Orders.Name(), options)
				if err != nil {
					return err
				}
				return sender.Close(ctx)
			},
		},
		secure.Admin: {
			"watch letters": func() error { return closing(client.Watch(ctx, address, letters, options)) },
			"list letters":  func() error { return manage(letters, list) },
			"ack letters":   func() error { return manage(letters, ack) },
		},
	}
}

func TestAClientMayDoOnlyWhatItsCredentialAllows(t *testing.T) {
	r, foreign := newRealm(t), newRealm(t)
	n := r.enrol(newNode(t, false), "pair").start()
	narrowed := r.with(secure.All)
	narrowed.Without = secure.Write
	const short = "this needs the scope"
	for name, c := range map[string]struct {
		options client.Options
		allowed secure.Scopes
		refusal string
	}{
		"read":                    {r.with(secure.Read), secure.Read, short},
		"write":                   {r.with(secure.Write), secure.Write, short},
		"admin":                   {r.with(secure.Admin), secure.Admin, short},
		"narrowed":                {narrowed, secure.Read | secure.Admin, short},
		"certificate":             {r.withCertificate(r.issue(secure.KindClient, "pair", secure.Read)), secure.Read, short},
		"no TLS":                  {client.Options{Credentials: secure.Credentials{Token: r.tokens[secure.All]}}, 0, "this port speaks TLS"},
		"nothing":                 {r.withToken(""), 0, "this needs a token"},
		"another cluster's token": {r.withToken(foreign.tokens[secure.All]), 0, "the token is not known"},
		"trusting another":        {foreign.with(secure.All), 0, "unknown authority"},
		"another authority's":     {r.withCertificate(foreign.issue(secure.KindClient, "pair", secure.All)), 0, "unknown certificate authority"},
		"another pair's client":   {r.withCertificate(r.issue(secure.KindClient, "other", secure.All)), 0, "allows nothing here"},
		"another pair's node":     {r.withCertificate(r.issue(secure.KindNode, "other", 0)), 0, "allows nothing here"},
		"the witness's, borrowed": {r.withCertificate(r.issue(secure.KindWitness, "", 0)), 0, "bad certificate"},
	} {
		for scope, group := range deeds(t, n.address, c.options) {
			for deed, do := range group {
				if err := do(); c.allowed.Has(scope) != (err == nil) || err != nil && !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("%s, to %s: got error %v", name, deed, err)
				}
			}
		}
	}
	calls, err := ledger.Calls.Connect(bounded(t), n.address, r.with(secure.Read))
	must(t, err)
	defer calls.Close()
	if _, err := calls.Bump(bounded(t), &ledger.Bump{}); !errors.Is(err, client.ErrForbidden) {
		t.Errorf("got error %v", err)
	}
	if bumps, err := calls.Peek(bounded(t), &ledger.Peek{}); err != nil || bumps.Count != 1 {
		t.Errorf("got %+v, error %v; only the writer's bump should count", bumps, err)
	}
	n.awaitLog("turned a client away")
	if strings.Contains(n.log.String(), "tandem_") {
		t.Error("a token is in the log")
	}
}

func TestOnlyThePairsOwnNodeMayJoinIt(t *testing.T) {
	r, foreign := newRealm(t), newRealm(t)
	primary := r.enrol(newNode(t, false), "pair").onItsOwnPort()
	witness := t.TempDir()
	primary.Peer, primary.Witness = newPort(t).Addr().String(), register.NewFile(witness, "pair")
	primary.Bootstrap = true
	primary.start().awaitRole(admin.Primary)
	// Each is given the register, and trusts the primary, so only its certificate stands in its way.
	borrowed := foreign.issue(secure.KindNode, "pair", 0)
	own, ownErr := os.ReadFile(borrowed.CA)
	theirs, err := os.ReadFile(r.issue(secure.KindWitness, "", 0).CA)
	must(t, errors.Join(ownErr, err, os.WriteFile(borrowed.CA, append(own, theirs...), 0o600)))
	strangers := map[string]*testNode{}
	for want, flags := range map[string]*secure.Flags{
		"this port speaks TLS":                   nil,
		"no certificate that is trusted here":    borrowed,
		"a certificate for tandem://client/pair": r.issue(secure.KindClient, "pair", secure.All),
		"a certificate for tandem://server/pair": r.issue(secure.KindServer, "pair", secure.All),
		"node/pair, not tandem://node/other":     r.issue(secure.KindNode, "other", 0),
	} {
		n := newNode(t, false)
		if n.Peer, n.Witness = primary.address, register.NewFile(witness, "pair"); flags != nil {
			n.Security = r.server(flags, n.Log)
		}
		strangers[want] = n.start()
	}
	for want, n := range strangers {
		n.awaitLog(want)
	}
	// A node of another pair that did not check whom it dialled would get no further.
	conn := rawConn(t, primary.address, r.withCertificate(r.issue(secure.KindNode, "other", 0)).Credentials)
	const kindJoin = 32
	expectError(t, answerTo(conn, block.Append(nil, kindJoin, nil)), "only a node of the pair pair may join it")
	if strings.Contains(primary.log.String(), "a backup is joining") {
		t.Error("one was let in")
	}
}

func TestOnlyANamedPairMaySubscribe(t *testing.T) {
	r := newRealm(t)
	up := r.enrol(newNode(t, false), "up")
	up.Downstreams = []string{"down"}
	deposit(t, dialWith(t, up.start().address, r.with(secure.Write)), 10)
	down := r.enrol(newNode(t, false), "down")
	down.Bind = handling(func(*app.Tx, uint32, []byte) error { return nil })
	down.Upstreams = []session.Upstream{{Channel: "entries", Addresses: []string{up.address}}}
	down.start()
	await(t, "ten messages downstream", func() bool { return down.status().Processed == 10 })
	down.stop()

	_, err := ledger.Entries.Subscribe(bounded(t), up.address, r.withCertificate(r.issue(secure.KindNode, "other", 0)))
	expectError(t, err, "give these nodes --downstream other")
	for _, group := range deeds(t, up.address, r.withCertificate(r.issue(secure.KindNode, "down", 0))) {
		for deed, do := range group {
			if err := do(); (err == nil) != (deed == "subscribe") {
				t.Errorf("%s: got error %v", deed, err)
			}
		}
	}
}

func TestARelayLendsItsCredentialOnlyToWriters(t *testing.T) {
	r, foreign := newRealm(t), newRealm(t)
	n := r.enrol(newNode(t, false), "pair").start()
	relay := r.startRelay(n)
	for want, options := range map[string]client.Options{
		"this port speaks TLS": {}, "this needs a token": r.withToken(""), "needs the scope write": r.with(secure.Read),
		"not known": r.withToken(foreign.tokens[secure.All]), "allows nothing": r.withCertificate(r.issue(secure.KindClient, "other", secure.All)),
		"unknown certificate authority": r.withCertificate(foreign.issue(secure.KindClient, "pair", secure.All)),
	} {
		_, err := ledger.Orders.Dial(bounded(t), relay, options)
		expectError(t, err, want)
	}
	deposit(t, dialWith(t, relay, r.with(secure.Write)), 5000)
	expectResults(t, subscribe(t, n.address, r.with(secure.Write)), 1, 5000)
}

func TestRevokingATokenEndsOnlyItsConnections(t *testing.T) {
	r := newRealm(t)
	n := r.enrol(newNode(t, false), "pair").start()
	direct, relayed := dialWith(t, n.address, r.with(secure.Write)), dialWith(t, r.startRelay(n), r.with(secure.Write))
	other := dialWith(t, n.address, r.with(secure.All))
	must(t, r.hashes.Revoke("write"))
	for _, orders := range []ledger.OrdersSender{direct, relayed} {
		await(t, "a refusal", func() bool {
			return strings.Contains(fmt.Sprint(orders.Send(t.Context(), &ledger.Order{Action: ledger.ActionNote})), "revoked")
		})
	}
	deposit(t, other, 1)
	must(t, other.Flush(bounded(t)))
}
