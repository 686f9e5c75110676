package app_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/errand"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

const traceParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

// desk is a node of the errand app, alone and with TLS, in the test's own process.
type desk struct {
	t                   *testing.T
	dir                 string
	listen, http, admin string
	authority           *devca.Authority
	anonymous           secure.Credentials
	all, writer, peeker secure.Credentials
	log                 launchtest.Log
	metrics             app.Metrics
	sizes               *app.Histogram
}

func startDesk(t *testing.T) *desk {
	d := &desk{t: t, dir: t.TempDir()}
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(3)
	must(t, err)
	d.listen, d.http, d.admin = addresses[0], addresses[1], addresses[2]
	d.authority, err = devca.Create(filepath.Join(d.dir, "certs"))
	must(t, err)
	own, err := d.authority.Issue("a", secure.Identity{Kind: secure.KindNode, Pair: "errand"})
	must(t, err)
	d.anonymous, err = (&secure.Flags{CA: own.CA}).Client()
	must(t, err)
	d.all = d.token("root", secure.All, "")
	d.writer = d.token("writer", secure.Write, "")
	d.peeker = d.token("peeker", secure.Read|secure.Write, "peeks")
	d.sizes = d.metrics.Histogram("sizes", "Sizes.", []float64{1, 10}, app.Label{Name: "of", Value: "forms"})
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		ended <- app.Run(ctx, func() app.Handlers { return app.Join(&errand.Clerk{Hung: ctx.Done()}, &d.metrics) }, []string{
			"--data", filepath.Join(d.dir, "data"), "--listen", d.listen, "--http", d.http, "--admin", d.admin,
			"--tls-ca", own.CA, "--tls-cert", own.Cert, "--tls-key", own.Key, "--token-hashes", filepath.Join(d.dir, "tokens.yaml"),
		}, &d.log)
	}()
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
	})
	d.await(func(s admin.Status) bool { return s.Role == admin.Primary })
	return d
}

func (d *desk) token(name string, scopes secure.Scopes, channels secure.Channels) secure.Credentials {
	token, err := secure.TokenFile(filepath.Join(d.dir, "tokens.yaml")).NewConfined(name, scopes, channels)
	must(d.t, err)
	return secure.Credentials{TLS: d.anonymous.TLS, Token: token}
}

func (d *desk) certificate(name string, identity secure.Identity) secure.Credentials {
	flags, err := d.authority.Issue(name, identity)
	must(d.t, err)
	credentials, err := flags.Client()
	must(d.t, err)
	return credentials
}

func (d *desk) await(condition func(admin.Status) bool) {
	d.t.Helper()
	node := launch.Node{Name: "the desk", Admin: admin.Node{Address: d.admin, Credentials: d.all}}
	must(d.t, node.Await(d.t.Context(), condition))
}

// ask makes a request such as "GET /model", and returns the status and the body. Headers are names and values by turns.
func (d *desk) ask(as secure.Credentials, address, line, body string, headers ...string) string {
	method, path, _ := strings.Cut(line, " ")
	request, err := as.NewRequest(d.t.Context(), method, address, path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	transport := as.Transport()
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a part would not be what is wanted
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
}

func (d *desk) post(message, body string, headers ...string) string {
	return d.ask(d.writer, d.http, "POST /channels/asks/"+message, body, headers...)
}

func (d *desk) connect() errand.AsksCaller {
	asks, err := errand.Asks.Connect(d.t.Context(), d.listen, client.Options{Credentials: d.writer})
	must(d.t, err)
	d.t.Cleanup(asks.Close)
	return asks
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %.2000s\nwant %s", got, want)
		}
	}
}

func TestWaitingCallersHoldUpNoOtherCall(t *testing.T) {
	const callers = 1500 // more than a client or an HTTP port has under way at once
	d := startDesk(t)
	asks := d.connect()
	var waiting sync.WaitGroup
	for i := range callers {
		waiting.Go(func() {
			reply, err := asks.Wait(t.Context(), &errand.Wait{Name: fmt.Sprint(i)})
			if err != nil || reply.Text != fmt.Sprint("hello, ", i) {
				t.Errorf("caller %d got %+v, error %v", i, reply, err)
			}
		})
	}
	for range 2 {
		waiting.Go(func() {
			expectText(t, d.post("Wait", `{"name":"ann"}`, "Idempotency-Key", "k"), `200 {"text":"hello, ann"}`)
		})
	}
	waiting.Go(func() {
		got := d.post("Wait", "{\"name\":\"bob\"}\n{\"name\":\"bob\"}\n{\"name\":\"cy\"}", "Content-Type", "application/x-ndjson")
		expectText(t, got, `{"line":1,"status":200,"reply":{"text":"hello, bob"}}
{"line":2,"status":422,"error":"the handler has run twice"}
{"line":3,"status":200,"reply":{"text":"hello, cy"}}`)
	})
	d.await(func(s admin.Status) bool { return s.WaitingCallers == callers+3 })
	must(t, asks.WakeAll(t.Context(), new(errand.WakeAll)))
	waiting.Wait()
}

// A line that is too long to share a round trip is sent after the first has been deferred.
func TestADeferredLineHoldsUpNoLaterLine(t *testing.T) {
	d := startDesk(t)
	long := strings.Repeat("x", 600<<10)
	var waiting sync.WaitGroup
	waiting.Go(func() {
		got := d.post("Wait", `{"name":"bob"}`+"\n"+`{"name":"`+long+`"}`, "Content-Type", "application/x-ndjson")
		expectText(t, got, `{"line":1,"status":200,"reply":{"text":"hello, bob"}}`, `{"line":2,"status":200,`)
	})
	d.await(func(s admin.Status) bool { return s.WaitingCallers == 2 })
	must(t, d.connect().WakeAll(t.Context(), new(errand.WakeAll)))
	waiting.Wait()
}

func TestEachKindOfFailureHasItsStatus(t *testing.T) {
	d := startDesk(t)
	expectText(t, d.post("Wake", `{"name":"ann"}`), `402 {"error":"waking: Sorry (name: ann, error: 7)","type":"Sorry","fields":{"name":"ann","error":7}}`)
	expectText(t, d.post("Wake", `{"name":"ann"}`, "Content-Type", "application/x-ndjson"), `200 {"line":1,"status":402,`, `"type":"Sorry"`)
	expectText(t, d.post("Form", `{"name":"ann","copies":0}`), `400 {"error":"copies: it must be at least 1"}`)
	expectText(t, d.post("Wait", `{"within":"1ms"}`), `504 {"error":"no answer has come by the deadline`, `"took_effect":true`)
	expectText(t, d.post("Run", `{"trouble":"refuses"}`), "402 ")
	for message, want := range map[string]string{"Boom": "500 ", "Run": "504 "} {
		got := d.post(message, map[string]string{"Run": `{"trouble":"panics"}`}[message])
		if !strings.HasPrefix(got, want) || strings.Contains(got, "secret") {
			t.Errorf("a panic in %s gave %s", message, got)
		}
	}
	expectText(t, d.log.String(), "a call has been refused", `"caller":"writer"`, "a handler panicked", "a secret", "an effect has been given up")
	expectText(t, d.ask(d.all, d.admin, "GET /metrics", ""),
		`tandem_handled_total{message="Wake",outcome="refused"} 2`, `tandem_handled_total{message="Form",outcome="invalid"} 1`,
		`tandem_handler_duration_seconds_count{message="Boom",outcome="panicked"} 1`, `tandem_effect_duration_seconds_count{message="Job",outcome="panicked"} 3`)
	expectText(t, d.ask(d.peeker, d.http, "GET /model", ""), `"Sorry":{"status":402`, `"direction":"out"`, `"rules":{"required":true,"max":"5"}`)
}

func TestStuckEffectsHoldUpNoOther(t *testing.T) {
	d := startDesk(t)
	asks := d.connect()
	var stuck sync.WaitGroup
	for range 3 { // more than may run at once
		stuck.Go(func() {
			_, err := asks.Run(t.Context(), &errand.Run{Trouble: errand.TroubleHangs})
			if !errors.Is(err, client.ErrUnanswered) || !strings.Contains(err.Error(), "attempt 3 was the last: it did not end in 20ms") {
				t.Errorf("got %v", err)
			}
		})
	}
	stuck.Wait()
	_, err := asks.Run(t.Context(), &errand.Run{Trouble: errand.TroubleRefuses})
	if _, refused := errors.AsType[*errand.Sorry](err); !refused {
		t.Errorf("with nine attempts still running, got %v", err)
	}
}

func TestATraceParentReachesEffectsLogsAndTheJournal(t *testing.T) {
	d := startDesk(t)
	expectText(t, d.post("Run", "", "Traceparent", traceParent), `200 {"text":"`+traceParent)
	expectText(t, d.post("Run", "", "Traceparent", "00-"+strings.Repeat("0", 32)+"-00f067aa0ba902b7-01"), `200 {"text":""}`)
	id := frame.TraceID(traceParent)
	expectText(t, d.log.String(), `"attempt":1,"trace_id":"`+id, `"worked","message":"Job","trace_id":"`+id)
	var out strings.Builder
	must(t, inspect.Trace(t.Context(), &out, []inspect.Folder{{Dir: filepath.Join(d.dir, "data"), Unstable: true}}, id, ""))
	steps := strings.Split(strings.TrimSpace(out.String()), "\n")
	wanted := [][]string{
		{`"step":1,"after":0`, `"kind":"call"`, `"caller":"writer"`, `"starts":[`}, {`"after":1`, `"deferred":`}, {`"after":1`, `"attempt":1`},
		{`"step":4,"after":1`, `"kind":"answer"`, `"channel":"@self"`}, {`"after":4`, `"kind":"reply"`},
	}
	if len(steps) != len(wanted) {
		t.Fatalf("got:\n%s", &out)
	}
	for i, step := range steps {
		expectText(t, step, wanted[i]...)
	}
}

func TestNoClientCanSendWhatIsTheAppsOwn(t *testing.T) {
	d := startDesk(t)
	mint := new(errand.Mint).AppendTo(nil)
	for _, as := range []secure.Credentials{d.writer, d.all} {
		for _, channel := range []string{"minted", "bosses", "@self", "@shards", "dead-letters"} {
			for _, name := range []string{"", frame.AppPrefix + "boss"} {
				options := client.Options{Credentials: as, Name: name}
				_, dialErr := client.Dial(t.Context(), d.listen, client.Channel{Model: "errand", Name: channel}, options)
				_, callErr := client.Connect(t.Context(), d.listen, client.Channel{Model: "errand", Name: channel}, options)
				if !frame.IsFinal(dialErr) || !frame.IsFinal(callErr) {
					t.Errorf("on %s as %q, got errors %v and %v", channel, name, dialErr, callErr)
				}
			}
			expectText(t, d.ask(as, d.http, "POST /channels/"+channel+"/Mint", "")[:2], "40")
		}
		expectText(t, d.ask(as, d.http, "POST /channels/asks/Mint", ""), "404 ")
		expectText(t, d.ask(as, d.admin, "POST /commands/Mint", "")[:2], "40")
		raw, err := client.Connect(t.Context(), d.listen, errand.Asks.Name(), client.Options{Credentials: as})
		must(t, err)
		for _, private := range []uint32{errand.TypeOfMint, errand.TypeOfJob, errand.TypeOfText} {
			_, err = raw.Call(t.Context(), "", private, mint)
			testkit.ExpectError(t, err, "channel asks does not carry this message")
		}
		raw.Close()
	}
	_, err := errand.Asks.Subscribe(t.Context(), d.listen, client.Options{Credentials: d.all})
	testkit.ExpectError(t, err, "nothing to read")
	if got := d.ask(d.all, d.http, "GET /channels/minted?follow=false", ""); got != "200 " {
		t.Errorf("the app has minted: %s", got)
	}
}

func TestAHandlerKnowsItsCaller(t *testing.T) {
	d := startDesk(t)
	confined := d.certificate("kiosk", secure.Identity{Kind: secure.KindClient, Pair: "errand", Scopes: secure.Write, Channels: "peeks,minted"})
	for name, as := range map[string]secure.Credentials{"peeker": d.peeker, "kiosk": confined} {
		expectText(t, d.ask(as, d.http, "POST /channels/peeks/Who", ""), `200 {"text":"`+name+`"}`)
		expectText(t, d.ask(as, d.http, "POST /channels/asks/Who", ""), "403 ", "only for the channels peeks")
		expectText(t, d.ask(as, d.admin, "GET /status", ""), "403 ")
		_, err := errand.Asks.Dial(t.Context(), d.listen, client.Options{Credentials: as})
		testkit.ExpectError(t, err, "only for the channels peeks")
	}
	expectText(t, d.ask(d.all, d.admin, "POST /commands/Text", ""), `200 {"text":"root"}`)
	reply, err := d.connect().Who(client.WithCallOptions(t.Context(), client.CallOptions{Caller: "root"}), new(errand.Who))
	if err != nil || reply.Text != "writer" {
		t.Errorf("a client that claims another's name got %+v, error %v", reply, err)
	}
	boss := client.Options{Name: frame.AppPrefix + "boss", Credentials: d.certificate("b", secure.Identity{Kind: secure.KindNode, Pair: "boss"})}
	bosses, err := errand.Bosses.Connect(t.Context(), d.listen, boss)
	must(t, err)
	defer bosses.Close()
	if reply, err = bosses.Who(t.Context(), new(errand.Who)); err != nil || reply.Text != "boss" {
		t.Errorf("the app that the channel is kept for got %+v, error %v", reply, err)
	}
	_, err = errand.Asks.Connect(t.Context(), d.listen, boss)
	testkit.ExpectError(t, err, "allows nothing here")
	var journal strings.Builder
	must(t, inspect.Folder{Dir: filepath.Join(d.dir, "data"), Unstable: true}.Print(t.Context(), &journal, inspect.Range{}))
	expectText(t, journal.String(), `"caller":"kiosk"`, `"caller":"root","type":"Text"`, `"caller":"boss"`)
}

func TestAnAppsHistogramAddsUpOverScrapes(t *testing.T) {
	d := startDesk(t)
	for _, size := range []float64{1, 5, 50} {
		d.sizes.Observe(size)
		d.ask(d.all, d.admin, "GET /metrics", "")
	}
	expectText(t, d.ask(d.all, d.admin, "GET /metrics", ""), `# TYPE sizes histogram
sizes_bucket{of="forms",le="1"} 1
sizes_bucket{of="forms",le="10"} 2
sizes_bucket{of="forms",le="+Inf"} 3
sizes_sum{of="forms"} 56
sizes_count{of="forms"} 3`)
}
