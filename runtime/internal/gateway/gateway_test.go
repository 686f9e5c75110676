package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	primary, backup = 0, 1

	deposit = "POST /channels/orders/Deposit"
	peek    = "POST /channels/orders/Peek"
	key     = "Idempotency-Key"
)

func TestAgainstAPair(t *testing.T) {
	program := launchtest.Build(t, "../../../internal/testapps/till/node")
	// Most of their time is spent waiting, so they do not keep to -parallel.
	var running sync.WaitGroup
	defer running.Wait()
	for name, test := range map[string]func(*site){
		"calls": calls, "refusals": refusals, "reading": reading, "gaps": gaps, "stream limit": streamLimit,
		"failover": failover, "orderly stop": orderlyStop, "no primary": noPrimary, "long streams": longStreams,
		"settled letters": settledLetters, "batches": batches, "bad batches": badBatches, "a batch through a failover": batchThroughFailover,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(startSite(t, program)) }) })
	}
}

// balance is a line of the channel balances, as the first primary sends it.
func (s *site) balance(seq, amount int) string {
	return fmt.Sprintf(`{"position":"%s","type":"Balance","message":{"amount":%d}}`, s.position(seq), amount)
}

func (s *site) position(seq int) string {
	status, err := s.Pair[primary].Admin.Status(s.ctx)
	must(s.t, err)
	return fmt.Sprintf("%d:%d", status.Epoch, seq)
}

func (s *site) depositOnes(count int) {
	for range count {
		s.ask(primary, deposit, `{"amount":1}`).has(200, "amount")
	}
}

func calls(s *site) {
	s.ask(backup, "GET /model", "").has(200, `"orders":{"messages":["Deposit","Withdraw","Peek","Flood","Receipt"],"replies":{"Deposit":"Balance",`)
	s.ask(backup, "GET /model", "").has(200, `"Line":[{"name":"price","type":"decimal"},{"name":"count","type":"optional<uint16>"}]`)

	s.ask(primary, deposit, `{"amount":5}`, key, "a", "Content-Type", "application/x-www-form-urlencoded").is(200, `{"amount":5}`)
	s.ask(backup, deposit, `{"amount":5}`).is(200, `{"amount":10}`)
	s.ask(backup, deposit, ` { "Amount": "5" }`, key, "a").is(200, `{"amount":5}`)
	s.ask(backup, deposit, `{"amount":6}`, key, "a").has(409, "another message")
	s.ask(backup, "POST /channels/orders/Withdraw", `{"amount":3}`).is(204)
	s.ask(backup, "POST /channels/orders/Withdraw", `{"amount":9}`).has(422, "the till is 2 short")
	s.ask(primary, peek, "").is(200, `{"amount":7}`)

	// Generated code reads this, and writes it back.
	const receipt = `{"id":"123e4567-e89b-12d3-a456-426614174000","at":"1969-07-20T20:17:40.5Z","valid_for":"-1.5s","currency":"EUR","method":"card",` +
		`"lines":[{"price":"0.1","count":0},{"price":"0","count":null}],"tip":"0","weight":"NaN","paid":true,"note":"<é>","image":"AAE="}`
	s.ask(backup, "POST /channels/orders/Receipt", receipt).is(200, receipt)
}

func refusals(s *site) {
	s.ask(backup, deposit, `{"amout":1}`).is(400, `{"error":"Deposit has no field \"amout\"; did you mean \"amount\"?"}`)
	s.ask(backup, deposit, `amount=1`).has(400, "bad JSON")
	s.ask(backup, deposit+"?amount=1", "").has(400, "unknown parameter")
	s.ask(backup, deposit, `{"amount":1}`, key, "").has(400, "not be empty")
	s.ask(backup, deposit, `{"amount":1}`, key, strings.Repeat("k", 256)).has(400, "up to 255 bytes")
	s.ask(backup, deposit, `{"amount":1}`, "Origin", "http://page.invalid").has(403, "other origins")
	s.ask(backup, deposit, `{"amount":1}`, "Host", "page.invalid").has(403, "does not answer to the name")
	s.ask(backup, deposit, strings.Repeat(" ", 8<<20+1), "Transfer-Encoding", "chunked").has(413, "8 MiB")
	s.ask(backup, "POST /channels/orders/Receipt", `{"note":"`+strings.Repeat("x", 4<<20)+`"}`).has(413, "4 MiB")
	for request, want := range map[string]struct {
		status int
		text   string
	}{
		"GET /":                                     {404, "try GET /model"},
		"POST /channels/order/Deposit":              {404, `did you mean \"orders\"?`},
		"POST /channels/orders/deposit":             {404, `did you mean \"Deposit\"?`},
		"POST /channels/balances/Balance":           {422, "no handler"},
		"GET /channels/dead-letters":                {404, "--admin"},
		"GET /channels/orders/Deposit":              {405, "use POST here"},
		"POST /channels/orders":                     {400, "add /MESSAGE"},
		"GET /channels/balances?afte=1:1":           {400, `did you mean \"after\"?`},
		"GET /channels/balances?after=7":            {400, `after: \"7\" is not a position`},
		"GET /channels/balances?follow=no":          {400, "not true or false"},
		"GET /channels/balances?limit=0":            {400, "limit:"},
		"GET /channels/balances?after=9:9":          {409, "never reached"},
		"GET /channels/balances?after=9:9&follow=0": {409, "never reached"},
		"POST /channels/balances?ack=9:9":           {422, "has not reached"},
	} {
		s.ask(backup, request, "").has(want.status, want.text)
	}
	s.ask(backup, peek, "").is(200, `{"amount":0}`)
}

func reading(s *site) {
	const waiting = "GET /channels/balances?follow=false"
	s.ask(backup, waiting, "").is(200)
	lines := s.ask(backup, "GET /channels/balances", "")
	s.depositOnes(3)
	lines.goesOn(s.balance(1, 1), s.balance(2, 2), s.balance(3, 3))

	s.ask(backup, waiting, "").is(200, s.balance(1, 1), s.balance(2, 2), s.balance(3, 3))
	s.ask(backup, waiting+"&limit=1&after="+s.position(1), "").is(200, s.balance(2, 2))
	s.ask(backup, "GET /channels/balances?limit=2", "").is(200, s.balance(1, 1), s.balance(2, 2))

	events := s.ask(primary, "GET /channels/balances?after="+s.position(1), "", "Accept", "text/event-stream", "Last-Event-ID", s.position(2))
	events.goesOn("id: "+s.position(3), "data: "+s.balance(3, 3), "\n", ":\n")
	if got := events.header.Get("Content-Type"); got != "text/event-stream" {
		s.t.Errorf("the type is %s", got)
	}

	s.ask(backup, "POST /channels/balances?ack="+s.position(2), "").is(204)
	s.ask(backup, waiting, "").is(200, s.balance(3, 3))

	s.ask(backup, "POST /channels/orders/Flood", `{"count":5000,"bytes":100}`).is(204)
	if count := strings.Count(s.ask(backup, "GET /channels/receipts?follow=false", "").text(), "\n"); count != 5000 {
		s.t.Errorf("a listing of many pages has %d lines", count)
	}
}

func gaps(s *site) {
	s.depositOnes(4)
	s.ask(backup, "POST /channels/balances?ack="+s.position(3), "").is(204)
	for _, follow := range []string{"true", "false"} {
		s.ask(backup, "GET /channels/balances?follow="+follow+"&after="+s.position(1), "").goesOn(`"after":"`+s.position(1)+`","missed":2}`, s.balance(4, 4))
	}
	subscriber, err := till.Balances.Subscribe(s.ctx, s.Addresses(), client.Options{})
	must(s.t, err)
	defer subscriber.Close()
	s.ask(backup, "POST /channels/balances?ack="+s.position(4), "").has(422, "has a subscriber")
}

func streamLimit(s *site) {
	var last answer
	for range 256 {
		if last = s.ask(backup, "GET /channels/balances", ""); last.status != 200 {
			s.t.Fatalf("got %d %s", last.status, last.text())
		}
	}
	refused := s.ask(backup, "GET /channels/balances", "")
	if refused.has(429, "limit of 256 streams"); refused.header.Get("Retry-After") == "" {
		s.t.Error("there is no Retry-After")
	}
	must(s.t, last.hangUp())
	must(s.t, launch.Await(s.ctx, "room for a stream", func(context.Context) error {
		if again := s.ask(backup, "GET /channels/balances", ""); again.status != 200 {
			return errors.New(again.text())
		}
		return nil
	}))
}

func failover(s *site) {
	lines := s.ask(backup, "GET /channels/balances", "")
	s.ask(backup, peek, "").is(200, `{"amount":0}`)
	s.ask(primary, deposit, `{"amount":5}`, key, "a").is(200, `{"amount":5}`)
	s.Pair[primary].Kill()
	s.ask(backup, deposit, `{"amount":5}`, key, "a").is(200, `{"amount":5}`)
	s.ask(backup, deposit, `{"amount":1}`).is(200, `{"amount":6}`)
	lines.goesOn(`:1","type":"Balance","message":{"amount":5}}`, `:2","type":"Balance","message":{"amount":6}}`)
}

func orderlyStop(s *site) {
	lines := s.ask(primary, "GET /channels/balances", "")
	must(s.t, s.Pair[primary].Stop())
	lines.goesOn(`{"error":"this node is stopping"}`)
	if _, err := lines.body.ReadByte(); !errors.Is(err, io.ErrUnexpectedEOF) {
		s.t.Errorf("the stream passes for a whole one: error %v", err)
	}
}

func noPrimary(s *site) {
	s.ask(backup, peek, "").is(200, `{"amount":0}`)
	// Without its witness, the backup cannot take over.
	must(s.t, os.RemoveAll(filepath.Join(s.Pair[primary].Dir, "..", "witness")))
	s.Pair[primary].Kill()
	var both sync.WaitGroup
	defer both.Wait()
	both.Go(func() {
		s.ask(backup, deposit, `{"amount":1}`).has(503, `"outcome_unknown":true`)
	})
	s.ask(backup, "POST /channels/receipts/Receipt", "").has(503, "nothing was done: no primary")
}

func longStreams(s *site) {
	patient, stalled := s.ask(backup, "GET /channels/balances", ""), s.ask(backup, "GET /channels/receipts", "")
	for range 4 { // more than the sockets can hold
		s.ask(backup, "POST /channels/orders/Flood", `{"count":3,"bytes":1000000}`).is(204)
	}
	time.Sleep(13 * time.Second) // past the server's timeouts, and that for a stall
	s.depositOnes(1)
	patient.goesOn(s.balance(1, 1))
	time.AfterFunc(5*time.Second, func() { _ = stalled.hangUp() })
	if _, err := io.Copy(io.Discard, stalled.body); !errors.Is(err, io.ErrUnexpectedEOF) {
		s.t.Errorf("a stalled reader was not dropped: error %v", err)
	}
}
