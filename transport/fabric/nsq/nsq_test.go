package nsq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/nsqd"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

type rig struct {
	*testing.T
	*nsqd.Cluster
	ctx context.Context
}

func newRig(t *testing.T, daemons int, flags ...string) *rig {
	launchtest.Need(t, nsqd.Find())
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	group, ctx := launch.NewGroup(ctx, t.Output())
	t.Cleanup(group.Close)
	cluster, err := nsqd.Start(ctx, group, dir, daemons, flags...)
	r := &rig{t, cluster, ctx}
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) topic(url string) *fabric.Topic {
	topic, err := fabric.Parse("nsq://"+url, Driver())
	r.must(err)
	return topic
}

func (r *rig) publish(url string, bodies ...string) error {
	p, err := NewProducer(r.ctx, r.topic(url), "test")
	if err != nil {
		return err
	}
	defer p.Close()
	var batch Batch
	for _, body := range bodies {
		batch.Bodies = append(batch.Bodies, []byte(body))
	}
	return p.Publish(r.ctx, batch)
}

func (r *rig) open(url string) fabric.Reader {
	reader, err := r.topic(url).NewReader(r.ctx, fabric.Reading{Consumer: strings.Repeat("long", 25), Logger: slog.New(slog.NewTextHandler(r.Output(), nil))})
	r.must(err)
	r.Cleanup(reader.Close)
	return reader
}

func (r *rig) expect(from fabric.Reader, want ...string) {
	r.Helper()
	var got []string
	for len(got) < len(want) {
		records, err := from.Read(r.ctx)
		r.must(err)
		for _, record := range records {
			got = append(got, string(record.Body))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func TestAReaderFindsProducersAsTheyComeAndGo(t *testing.T) {
	r := newRig(t, 2)
	reader := r.open(r.Lookupd + "/t?lookupd=true") // before any nsqd has the topic
	r.must(errors.Join(r.publish(r.Daemons[0].Address+"/t", "a"), r.publish(r.Daemons[1].Address+"/t", "b")))
	r.expect(reader, "a", "b")
	r.must(reader.Ack(2))

	r.Daemons[0].Kill()
	r.must(r.publish(r.Addresses()+"/t", "c"))
	r.expect(reader, "c")
	r.must(r.Daemons[0].Start(r.ctx))
	r.must(r.publish(r.Daemons[0].Address+"/t", "d"))
	r.expect(reader, "d")
}

func TestClosingHandsBackWhatIsNotAcked(t *testing.T) {
	r := newRig(t, 1)
	url := r.Addresses() + "/t?timeout-ms=900000" // so only a requeue can bring it back
	first := r.open(url)
	r.must(r.publish(url, "acked"))
	r.expect(first, "acked")
	r.must(r.publish(url, "read"))
	r.expect(first, "read")
	r.must(errors.Join(first.Ack(1), r.publish(url, "unread")))
	r.must(launch.Until(r.ctx, "the last message", func() bool { return len(first.(*reader).unread) != 0 }))
	first.Close()
	r.expect(r.open(url), "read", "unread")
}

func TestASlowReaderKeepsItsMessages(t *testing.T) {
	r := newRig(t, 1)
	// An nsqd looks for timeouts in a new channel only after five seconds, or a restart.
	r.must(errors.Join(r.Create(r.ctx, "t", "c"), r.Daemons[0].Stop(), r.Daemons[0].Start(r.ctx)))
	url, held := r.Addresses()+"/t?channel=c&timeout-ms=1500", slices.Repeat([]string{"held"}, 100)
	slow := r.open(url)
	r.must(r.publish(url, held...))
	r.expect(slow, held...)
	pastTimeout, cancel := context.WithTimeout(r.ctx, 2500*time.Millisecond)
	defer cancel()
	if records, err := r.open(url).Read(pastTimeout); err == nil {
		t.Errorf("another reader was given %q", records[0].Body)
	}
}

func TestAProducerWritesManyTopics(t *testing.T) {
	r := newRig(t, 1)
	p, err := NewProducer(r.ctx, r.topic(r.Lookupd+"/t?lookupd=true"), "test")
	r.must(err)
	defer p.Close()
	large := bytes.Repeat([]byte("x"), defaultMaxBytes)
	batches := []Batch{{".large", slices.Repeat([][]byte{large}, 6)}}
	for i := range 2 * maxUnanswered {
		batches = append(batches, Batch{fmt.Sprint(".", i%2), [][]byte{fmt.Append(nil, i%2)}})
	}
	r.must(p.Publish(r.ctx, batches...))
	r.expect(r.open(r.Addresses()+"/t.1"), slices.Repeat([]string{"1"}, maxUnanswered)...)
	r.expect(r.open(r.Addresses()+"/t.large"), slices.Repeat([]string{string(large)}, 6)...)
	if err := p.Publish(r.ctx, Batch{" 1\nNOP", [][]byte{{1}}}); !strings.Contains(fmt.Sprint(err), nameRule) {
		t.Errorf("a name with a line break got %v", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	r := newRig(t, 1, "--max-msg-size=10")
	for url, want := range map[string]string{
		r.Addresses() + "/t":                  "too big 11 > 10",
		r.Addresses() + "/t?max-bytes=10":     fabric.ErrTooLarge.Error(),
		r.Addresses() + "/t?tls=true":         "no certificate",
		r.Lookupd + "/t":                      "add lookupd=true",
		r.Daemons[0].HTTP + "/t?lookupd=true": "nsqlookupd's HTTP port",
	} {
		if err := r.publish(url, "eleven long"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s got %v, want %q", url, err, want)
		}
	}
	for _, url := range []string{":1/a b", ":1/t?channel=", ":1/t?lookupd=yes", "user:secret@:1/t", ":1/t?window=0", ":1/" + strings.Repeat("t", 65)} {
		if _, err := fabric.Parse("nsq://"+url, Driver()); err == nil {
			t.Errorf("%s was accepted", url)
		}
	}
}

func TestTLSAndSecrets(t *testing.T) {
	authority, err := devca.Create(filepath.Join(t.TempDir(), "ca"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := authority.Issue("broker", secure.Identity{Kind: secure.KindNode, Pair: "broker"}, "127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	auth := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.FormValue("secret") != "sesame" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"ttl":60,"authorizations":[{"topic":"^t$","channels":[".*"],"permissions":["subscribe","publish"]}]}`)
	}))
	t.Cleanup(auth.Close)
	r := newRig(t, 1, "--tls-cert", files.Cert, "--tls-key", files.Key, "--tls-required=tcp-https", "--auth-http-address", auth.Listener.Addr().String())
	place := r.Addresses() + "/t?ca=" + files.CA
	r.must(r.publish(":sesame@"+place, "a"))
	r.expect(r.open(":sesame@"+place), "a")
	forbidden := ":sesame@" + r.Addresses() + "/u?ca=" + files.CA
	_, unread := r.topic(forbidden).NewReader(r.ctx, fabric.Reading{Consumer: "c"})
	for want, err := range map[string]error{"publish on the topic u": r.publish(forbidden, "b"), "subscribe on the topic u": unread} {
		if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for url, want := range map[string]string{place: "wants a secret", ":sesame2@" + place: "E_AUTH_FAILED", ":sesame@" + r.Addresses() + "/t?tls=true": "certificate"} {
		if err := r.publish(url, "b"); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s got %v, want %q", url, err, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x06\x00\x00\x00\x00OK"))
	f.Add([]byte("\x00\x00\x00\x1f\x00\x00\x00\x02" + "12345678" + "01" + "0123456789abcdef" + "x"))
	f.Add([]byte("HTTP/1.1 400 Bad Request"))
	f.Add([]byte(`{"producers":[{"broadcast_address":"::1","tcp_port":4150}]}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		got, err := readFrame(bytes.NewReader(answer))
		if err == nil && !bytes.HasPrefix(answer[8:], got.data) {
			t.Errorf("read %q", got.data)
		} else if err == nil && got.kind == gonsq.FrameTypeMessage {
			if id := fmt.Sprintf("%s%s", got.id(), got.body()); id != string(got.data[idOffset:]) {
				t.Errorf("the message is %q", id)
			}
		}
		if hosts, err := parseLookup(bytes.NewReader(answer)); err != nil && hosts != nil {
			t.Errorf("got %q with %v", hosts, err)
		}
	})
}
