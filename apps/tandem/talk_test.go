package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

const tillDir = "../../internal/testapps/till"

// tillPair is a running pair, whose first node leads to begin with.
type tillPair struct {
	launch.Pair
	t    *testing.T
	ctx  context.Context
	http []string
}

func TestTalkingToAPair(t *testing.T) {
	program := launchtest.Build(t, tillDir+"/node")
	for name, test := range map[string]func(*tillPair){
		"send": sending, "a lost answer": losingAnAnswer, "tail": tailing, "a kill in mid-stream": killingInMidStream, "dead letters": settlingDeadLetters,
		"commands": commanding,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			group, ctx := launchtest.NewGroup(t)
			addresses, err := group.Addresses(6)
			must(t, err)
			p := &tillPair{t: t, ctx: ctx, http: addresses[4:]}
			p.Pair = group.NewPairAt("till", dir, [2]launch.Place{
				{Address: addresses[0], Admin: addresses[2], Command: []string{program, "--http", p.http[0]}},
				{Address: addresses[1], Admin: addresses[3], Command: []string{program, "--http", p.http[1]}},
			})
			must(t, p.Start(ctx))
			test(p)
		})
	}
}

// run runs a command line, in which HTTP and ADMIN stand for the pair's addresses.
func (p *tillPair) run(line string, stdin io.Reader, stdout io.Writer) error {
	root := newRoot()
	root.SetArgs(strings.Fields(strings.NewReplacer("HTTP", strings.Join(p.http, ","), "ADMIN", p.Pair[1].Admin.Address).Replace(line)))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(p.t.Output())
	root.SilenceUsage, root.SilenceErrors = true, true
	return root.ExecuteContext(p.ctx)
}

// output returns what a command prints. It must fail if and only if failure has some of the error's text.
func (p *tillPair) output(line, stdin, failure string) string {
	p.t.Helper()
	var stdout strings.Builder
	if err := p.run(line, strings.NewReader(stdin), &stdout); (err != nil) != (failure != "") || err != nil && !strings.Contains(err.Error(), failure) {
		p.t.Errorf("%s: got error %v, want %q", line, err, failure)
	}
	return stdout.String()
}

func (p *tillPair) expect(line, stdin, want, failure string) {
	p.t.Helper()
	if got := p.output(line, stdin, failure); got != want {
		p.t.Errorf("%s: got %q, want %q", line, got, want)
	}
}

func amounts(each ...int) (lines string) {
	for _, amount := range each {
		lines += fmt.Sprintf("{\"amount\":%d}\n", amount)
	}
	return lines
}

func sending(p *tillPair) {
	p.expect(`send HTTP orders Deposit {"amount":5}`, "", amounts(5), "")
	p.expect(`send HTTP orders Withdraw {"amount":1}`, "", "", "")
	p.expect(`send HTTP orders Withdraw {"amount":9}`, "", "", "the till is 5 short")
	p.expect(`send HTTP orders Deposti {}`, "", "", `did you mean "Deposit"?`)
	p.expect(`send ADMIN orders Deposit {}`, "", "", "is that a node's --http address?")
	p.expect(`send 8401 orders Deposit {}`, "", "", `"8401" is not HOST:PORT`)
	p.expect(`send HTTP orders Deposit {} --key=`, "", "", "--key must have")

	// Run again with its key, a mended file takes up where it stopped.
	p.expect(`send HTTP orders Deposit --key k`, amounts(1, 1)+"\r\n{\"amount\":true}\n"+amounts(1), amounts(5, 6), "line 4: amount: want a whole number")
	p.expect(`send HTTP orders Deposit --key k`, amounts(1, 1)+"\r\n"+amounts(10)+`{"amount":1}`, amounts(5, 6, 16, 17), "")
	// No line runs after one that the handler refuses, though both are in one batch.
	p.expect(`send HTTP orders Withdraw`, amounts(1, 99, 1), "", "line 2: the till is 83 short")
	p.expect(`send HTTP orders Peek`, "{}", amounts(16), "")
	p.expect(`send HTTP orders Deposit`, "\n"+strings.Repeat(" ", 9<<20), "", "line 2 is over the limit")
}

func losingAnAnswer(p *tillPair) {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: p.http[0]})
	lossy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	defer lossy.Close()
	p.expect(`send `+lossy.URL+`,HTTP orders Deposit {"amount":5}`, "", amounts(5), "")
	p.expect(`send `+lossy.URL+` orders Deposit {"amount":1} --key k --timeout 50ms`, "", "", "may have taken effect; to finish without repeating a message, run the same command with --key k")
	p.expect(`send HTTP orders Deposit {"amount":1} --key k`, "", amounts(6), "")

	hung := httptest.NewUnstartedServer(nil) // it listens, and never answers
	defer hung.Close()
	p.expect(`send `+hung.Listener.Addr().String()+`,HTTP orders Peek {}`, "", amounts(6), "")

	// This proxy loses the answer to the second batch, and the printed key finishes the input.
	var requests atomic.Int32
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			forward.ServeHTTP(w, r)
			return
		}
		lossy.Config.Handler.ServeHTTP(w, r)
	}))
	defer failing.Close()
	err := p.run(`send `+failing.URL+` orders Deposit --timeout 50ms`, strings.NewReader(amounts(1, 2, 3, 4, 20, 30)), io.Discard)
	if err == nil {
		p.t.Fatal("a run whose answers were lost succeeded")
	}
	p.expect(`send HTTP orders Deposit --key `+keyIn(err.Error()), amounts(1, 2, 3, 4, 20, 30), amounts(36, 66), "")
}

func tailing(p *tillPair) {
	p.expect(`send HTTP orders Deposit`, amounts(1, 1, 1, 1), amounts(1, 2, 3, 4), "")
	lines := slices.Collect(strings.Lines(p.output("tail HTTP balances --no-follow", "", "")))
	var first struct{ Position string }
	if len(lines) != 4 || json.Unmarshal([]byte(lines[0]), &first) != nil {
		p.t.Fatalf("got %q", lines)
	}
	p.expect("tail HTTP balances --limit 2 --after "+first.Position, "", lines[1]+lines[2], "")
	p.expect("tail HTTP balances --limit 2 --ack", "", lines[0]+lines[1], "")
	p.expect("tail HTTP balances --no-follow --ack --after "+first.Position, "", lines[2]+lines[3], "") // the gap is no message
	p.expect("tail HTTP balances --no-follow", "", "", "")
	p.expect("tail HTTP balance", "", "", `did you mean "balances"?`)
	p.expect("tail HTTP balances --after 7", "", "", "not a position")
}

func killingInMidStream(p *tillPair) {
	const count = 30_000
	printed, stdout := io.Pipe()
	defer printed.Close()
	go func() {
		stdout.CloseWithError(p.run(fmt.Sprint("tail HTTP balances --ack --limit ", count), nil, stdout))
	}()
	sent := make(chan error, 1)
	go func() {
		sent <- p.run("send HTTP orders Deposit", strings.NewReader(strings.Repeat(amounts(1), count)), io.Discard)
	}()
	lines, seen := bufio.NewScanner(printed), 0
	for lines.Scan() {
		if seen++; !strings.HasSuffix(lines.Text(), fmt.Sprintf(`:%d","type":"Balance","message":{"amount":%[1]d}}`, seen)) {
			p.t.Errorf("line %d is %s", seen, lines.Text())
		}
		if seen == count/10 {
			p.Pair[0].Kill()
		}
	}
	if err := <-sent; err != nil || lines.Err() != nil || seen != count {
		p.t.Fatalf("%d lines; send's error is %v, and tail's %v", seen, err, lines.Err())
	}
	p.expect("send HTTP orders Peek {}", "", amounts(count), "")
	p.expect("tail HTTP balances --no-follow", "", "", "")
}

func settlingDeadLetters(p *tillPair) {
	schema, err := model.Load(tillDir + "/till.yaml")
	must(p.t, err)
	sender, err := client.Dial(p.ctx, p.Addresses(), client.Channel{Model: "till", Name: "orders"}, client.Options{Name: "teller"})
	must(p.t, err)
	for line := range strings.Lines(amounts(3, 100)) {
		payload, err := jsonform.New(schema).FromJSON(jsonform.Message("Withdraw"), []byte(line))
		must(p.t, err)
		must(p.t, sender.Send(p.ctx, schema.Message("Withdraw").ID, payload))
	}
	must(p.t, sender.Send(p.ctx, schema.Message("Withdraw").ID, []byte("junk")))
	must(p.t, sender.Close(p.ctx))

	var letters []admin.DeadLetter
	for line := range strings.Lines(p.output("dead-letters list ADMIN", "", "")) {
		letters = append(letters, admin.DeadLetter{})
		must(p.t, json.Unmarshal([]byte(line), &letters[len(letters)-1]))
	}
	if len(letters) != 3 {
		p.t.Fatalf("got %+v", letters)
	}
	if l := letters[0]; l.Type != "Withdraw" || string(l.JSON) != `{"amount":3}` || l.Source != "teller/orders" || l.Channel != "orders" || l.Time.IsZero() || !strings.Contains(l.Cause, "3 short") {
		p.t.Errorf("got %+v", l)
	}
	if l := letters[2]; string(l.Payload) != "junk" || l.JSON != nil || l.Undecodable == "" {
		p.t.Errorf("got %+v", l)
	}
	p.expect(`send HTTP orders Deposit {"amount":5}`, "", amounts(5), "")
	p.expect("dead-letters discard ADMIN "+letters[2].Position, "", "discarded "+letters[2].Position+"\n", "")
	p.expect("dead-letters retry ADMIN --all", "", "retried "+letters[0].Position+"\n", "1 of 2 dead letters were not retried")
	p.expect("dead-letters retry ADMIN "+letters[0].Position, "", "", "1 of 1")
	p.expect("send HTTP orders Peek {}", "", amounts(2), "")
	p.expect("dead-letters discard ADMIN", "", "", "or --all")
	p.expect("dead-letters discard ADMIN 7", "", "", "not a position")
	p.expect("dead-letters lsit ADMIN", "", "", "unknown command")
	p.expect("dead-letters discard ADMIN --all", "", "discarded "+letters[1].Position+"\n", "")
	p.expect("dead-letters list ADMIN", "", "", "")
}

// Where a stream is cut into pieces makes no difference.
func FuzzEventParser(f *testing.F) {
	f.Add([]byte("id: 1:1\ndata: {}\n\n:\n\ndata: {\"unfinished"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, pieceBytes uint8) {
		var got, want []string
		for line := range bytes.Lines(stream) {
			if bytes.HasPrefix(line, []byte("data: ")) && line[len(line)-1] == '\n' {
				want = append(want, string(line[len("data: "):len(line)-1]))
			}
		}
		var events eventParser
		for piece := range slices.Chunk(stream, int(pieceBytes)+1) {
			must(t, events.feed(piece, func(data []byte) error {
				got = append(got, string(data))
				return nil
			}))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
