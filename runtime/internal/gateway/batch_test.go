package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/gateway"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

const withdraw = "POST /channels/orders/Withdraw"

func (s *site) batch(node int, line, body string, headers ...string) answer {
	s.t.Helper()
	return s.ask(node, line, body, append(headers, "Content-Type", "application/x-ndjson; charset=utf-8")...)
}

func amounts(each ...int) (lines string) {
	for _, amount := range each {
		lines += fmt.Sprintf("{\"amount\":%d}\n", amount)
	}
	return lines
}

func replied(line, amount int) string {
	return fmt.Sprintf(`{"line":%d,"status":200,"reply":{"amount":%d}}`, line, amount)
}

func batches(s *site) {
	// A file as Windows saves it, sent twice under one key, and then a line of it alone.
	const saved = "\ufeff{\"amount\":1}\r\n\r\n{\"amount\":2}\r\n{\"amount\":3}"
	for _, node := range []int{primary, backup} {
		s.batch(node, deposit, saved, key, "k").is(200, replied(1, 1), replied(3, 3), replied(4, 6))
	}
	s.ask(backup, deposit, `{"amount":2}`, key, "k/3").is(200, `{"amount":3}`)
	s.batch(backup, deposit+"?first_line=4", amounts(3, 4), key, "k").is(200, replied(4, 6), replied(5, 10))
	s.batch(backup, deposit, amounts(9), key, "k").is(200, `{"line":1,"status":409,"error":"the idempotency key has been used for another message"}`)

	// With no key, the same lines are new messages.
	s.batch(primary, deposit, amounts(1, 1)).is(200, replied(1, 11), replied(2, 12))
	s.batch(primary, deposit, amounts(1, 1)).is(200, replied(1, 13), replied(2, 14))
	s.batch(primary, deposit, "").is(200)

	const short, bad = `{"line":2,"status":422,"error":"the till is 86 short"}`, `{"line":3,"status":400,"error":"amount: want a whole number`
	s.batch(primary, withdraw, amounts(1, 99)+"{\"amount\":[]}\n"+amounts(1)).goesOn(`{"line":1,"status":204}`, short, bad, `{"line":4,"status":204}`)
	s.batch(primary, withdraw+"?stop_on_failure=true", amounts(1, 97, 1)).
		is(200, `{"line":1,"status":204}`, short, `{"line":3,"status":424,"error":"not run, because line 2 failed"}`)
	s.batch(primary, withdraw+"?stop_on_failure=true", "\n"+amounts(1)+"{\"amount\":[]}\n"+amounts(1)).goesOn(`"status":204`, bad, `{"line":4,"status":424`)
	s.batch(primary, peek, "{}\n{}\n").is(200, replied(1, 10), replied(2, 10))

	// A line that has left the window is refused, and never run again.
	const windowed = deposit + "?window=2"
	s.batch(primary, windowed, amounts(1, 1, 1), key, "tandem-retry:w").is(200, replied(1, 11), replied(2, 12), replied(3, 13))
	s.batch(primary, windowed, amounts(1, 1, 1), key, "tandem-retry:w").goesOn(`{"line":1,"status":409`, replied(2, 12), replied(3, 13))

	// Large messages and large replies go a few at a time.
	receipt := func(bytes int) string { return fmt.Sprintf(`{"note":%q}`+"\n", strings.Repeat("x", bytes)) }
	s.batch(primary, "POST /channels/orders/Receipt", strings.Repeat(receipt(40_000), 5)+receipt(1<<20)+receipt(5<<20)+receipt(1)).
		goesOn(`1,"status":200`, `2,"status":200`, `3,"status":200`, `4,"status":200`, `5,"status":200`, `6,"status":200`, `7,"status":413`, `8,"status":200`)
}

func badBatches(s *site) {
	for query, want := range map[string]string{
		"?first_line=0": "first_line", "?first_line=1000000000000000": "first_line", "?stop_on_failure=maybe": "not true or false",
		"?window=4": "window needs an Idempotency-Key that starts with tandem-retry:", "?frist_line=1": `did you mean \"first_line\"`,
	} {
		s.batch(primary, deposit+query, amounts(1), key, "k").has(400, want)
	}
	s.batch(primary, deposit, amounts(1), key, strings.Repeat("k", 240)).has(400, "up to 239 bytes")
	s.ask(primary, peek, "").is(200, `{"amount":0}`)
}

// The batch has no key, so only the gateway's own keys keep its lines from running twice.
func batchThroughFailover(s *site) {
	const lines = 60_000
	answers := s.batch(backup, deposit, strings.Repeat(amounts(1), lines))
	for line := 1; line <= lines; line++ {
		answers.goesOn(replied(line, line))
		if line == 1 {
			s.Pair[primary].Kill()
		}
	}
	s.ask(backup, peek, "").is(200, fmt.Sprintf(`{"amount":%d}`, lines))
}

func TestABatchKeepsEachKeysOrderThroughAReshard(t *testing.T) {
	const tellers, lines = 50, 20_000
	program := launchtest.Build(t, "../../../internal/testapps/tally/node")
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	shards, err := group.NewShards("tally", dir, 2, 1, program, "keeper")
	must(t, err)
	must(t, shards.Start(ctx))
	schema, err := app.Schema(new(tally.Keeper))
	must(t, err)
	listener, err := web.Listen(ctx, "127.0.0.1:0")
	must(t, err)
	g := gateway.New(schema, nil, shards[0].Addresses(), secure.Credentials{}, client.Pin{})
	defer g.Close()
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { _ = g.Serve(ctx, listener, nil, func() {}) })
	s := &site{t: t, ctx: ctx, http: [2]string{listener.Addr().String()}}

	var body strings.Builder
	for i := range lines {
		fmt.Fprintf(&body, "{\"teller\":%d}\n", i%tellers)
	}
	resharded := make(chan error, 1)
	for try := range 2 { // the second is answered from memory, wherever that has moved
		answers := json.NewDecoder(s.batch(0, "POST /channels/calls/Bump", body.String(), key, "k").body)
		for i := range lines {
			var got struct {
				Line, Status int
				Reply        struct{ Count int }
				Error        string
			}
			must(t, answers.Decode(&got))
			if got.Line != i+1 || got.Status != 200 || got.Reply.Count != 1+i/tellers {
				t.Fatalf("try %d, line %d: got %+v", try, i+1, got)
			}
			if try == 0 && i == 0 {
				running.Go(func() {
					_, err := reshard.Run(ctx, shards.Addresses(), reshard.Options{})
					resharded <- err
				})
			}
		}
		if try == 0 {
			must(t, <-resharded)
		}
	}
}
