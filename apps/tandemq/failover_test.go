package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/stream"
)

// torment kills nodes while something makes progress. The last primary has had all its messages from its peer.
func (s *rig) torment(progress *atomic.Int64) {
	goOn := func() {
		goal := progress.Load() + 200
		s.until("progress", func() bool { return progress.Load() >= goal })
	}
	killPrimary := func() {
		primary, _ := s.Roles()
		primary.Kill()
		goOn()
		s.Restart(primary)
	}
	goOn()
	killPrimary()
	goOn()
	s.killAll()
	s.Restart(s.Nodes...)
	goOn()
	_, backup := s.Roles()
	backup.Kill()
	s.must(os.RemoveAll(backup.Dir))
	s.Restart(backup)
	killPrimary()
}

func (s *rig) killAll() {
	var killing sync.WaitGroup
	for _, n := range s.Nodes {
		killing.Go(n.Kill)
	}
	killing.Wait()
}

func numbered(producer, number int) string {
	return fmt.Sprint(producer, " ", number, " ", strings.Repeat("x", number%1000))
}

func TestStreamsThroughKills(t *testing.T) {
	t.Parallel()
	s := pair(t, onlyHTTP)
	client := s.streams()
	var progress atomic.Int64
	var stop atomic.Bool
	var producing sync.WaitGroup
	var sent [4]int
	defer producing.Wait()
	defer stop.Store(true)
	for p := range sent {
		producer, err := client.Producer(s.Context, "q", "")
		s.must(err)
		producing.Go(func() {
			for batch := new(stream.Batch); !stop.Load(); progress.Add(1) {
				batch.Reset()
				if err := errors.Join(batch.Add(nil, []byte(numbered(p, sent[p]))), batch.Add(nil, []byte(numbered(p, sent[p]+1))), producer.Append(s.Context, batch)); err != nil {
					t.Error(err)
					return
				}
				sent[p] += 2
			}
		})
	}
	readAll := func(follow bool) (read [len(sent)]int, err error) {
		reader := client.Read("q", stream.Range{Follow: follow})
		defer reader.Close()
		for {
			record, err := reader.Next(s.Context)
			if err != nil || string(record.Body) == "end" {
				return read, err
			}
			p := int(record.Body[0] - '0')
			if string(record.Body) != numbered(p, read[p]) {
				return read, fmt.Errorf("got %.20q after %v", record.Body, read)
			}
			read[p]++
		}
	}
	followed := make(chan string, 1)
	go func() { followed <- fmt.Sprint(readAll(true)) }()
	s.torment(&progress)
	stop.Store(true)
	producing.Wait()
	s.call("POST", "/v1/queues/q", "end")
	same(t, "a live reader", <-followed, fmt.Sprint(sent, nil))
	same(t, "a late reader", fmt.Sprint(readAll(false)), fmt.Sprint(sent, nil))
	s.Compare()
}

// worker is a connection to a work queue, until it first fails.
type worker interface {
	send(body string) error
	take() (body string, err error) // "" if there is none
	finish() error
	io.Closer
}

// audit is what a work queue's clients have been told.
type audit struct {
	mutex     sync.Mutex
	owed      map[string]bool // stored, and not yet taken to be deleted
	taken     map[string]bool
	deletedAt map[string]int64
	clock     atomic.Int64
}

func (a *audit) produce(w worker, body string) error {
	err := w.send(body)
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err == nil && !a.taken[body] {
		a.owed[body] = true
	}
	return err
}

func (a *audit) consume(t *testing.T, w worker) (found bool, err error) {
	asked := a.clock.Load()
	body, err := w.take()
	if body == "" {
		return false, err
	}
	a.mutex.Lock()
	if at, deleted := a.deletedAt[body]; deleted && at <= asked {
		t.Errorf("%.20q has come back", body)
	}
	a.taken[body] = true
	delete(a.owed, body)
	a.mutex.Unlock()
	if err := w.finish(); err != nil {
		return true, err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.deletedAt[body] = a.clock.Add(1)
	return true, nil
}

// testWork has clients that know one address each, and send more than they take.
func testWork(s *rig, protocol string, connect func(address string) (worker, error)) {
	a := &audit{owed: map[string]bool{}, taken: map[string]bool{}, deletedAt: map[string]int64{}}
	var stop atomic.Bool
	var working sync.WaitGroup
	defer working.Wait()
	defer stop.Store(true)
	for p := range 6 {
		working.Go(func() {
			for number := 0; !stop.Load(); time.Sleep(10 * time.Millisecond) {
				w, err := connect(s.Nodes[p%2].Ports[protocol])
				if err != nil {
					continue
				}
				for ; err == nil && !stop.Load(); number++ {
					if err = a.produce(w, numbered(p, number)); err == nil && number%4 > 0 {
						_, err = a.consume(s.t, w)
					}
				}
				w.Close()
			}
		})
	}
	s.torment(&a.clock)
	stop.Store(true)
	working.Wait()
	w, err := connect(s.Address(protocol))
	s.must(err)
	defer w.Close()
	s.until("the queue to be empty", func() bool {
		for found := true; found; s.must(err) {
			found, err = a.consume(s.t, w)
		}
		return strings.Contains(s.call("GET", "/v1/queues/q/info", ""), `"waiting":0,"in_flight":0,`)
	})
	same(s.t, "acknowledged messages that were lost", len(a.owed), 0)
	s.Compare()
}

type kestrelWorker struct {
	net.Conn
	in *bufio.Reader
}

func (w kestrelWorker) ask(command, want string) (string, error) {
	if _, err := io.WriteString(w, command); err != nil {
		return "", err
	}
	line, err := w.in.ReadString('\n')
	if err == nil && line != end && !strings.HasPrefix(line, want) {
		err = errors.New(line)
	}
	return line, err
}

func (w kestrelWorker) send(body string) error {
	_, err := w.ask(set("q", body), stored)
	return err
}

func (w kestrelWorker) take() (string, error) {
	if line, err := w.ask("get q/open\r\n", "VALUE"); err != nil || line == end {
		return "", err
	}
	body, err := w.ask("", "")
	if _, failure := w.ask("", end); err != nil || failure != nil {
		return "", errors.Join(err, failure)
	}
	return strings.TrimSuffix(body, "\r\n"), nil
}

func (w kestrelWorker) finish() error {
	_, err := w.ask("get q/close\r\n", end)
	return err
}

func TestKestrelThroughKills(t *testing.T) {
	t.Parallel()
	s := pair(t, []string{"kestrel", "http"})
	testWork(s, "kestrel", func(address string) (worker, error) {
		conn, err := new(net.Dialer).DialContext(s.Context, "tcp", address)
		return kestrelWorker{conn, bufio.NewReader(conn)}, err
	})
}

type sqsWorker struct {
	ctx    context.Context
	client *sqs.Client
	handle *string
}

func (w *sqsWorker) send(body string) error {
	_, err := w.client.SendMessage(w.ctx, &sqs.SendMessageInput{QueueUrl: new("q"), MessageBody: &body})
	return err
}

func (w *sqsWorker) take() (string, error) {
	got, err := w.client.ReceiveMessage(w.ctx, &sqs.ReceiveMessageInput{QueueUrl: new("q")})
	if err != nil || len(got.Messages) == 0 {
		return "", err
	}
	w.handle = got.Messages[0].ReceiptHandle
	return *got.Messages[0].Body, nil
}

func (w *sqsWorker) finish() error {
	_, err := w.client.DeleteMessage(w.ctx, &sqs.DeleteMessageInput{QueueUrl: new("q"), ReceiptHandle: w.handle})
	return err
}

func (*sqsWorker) Close() error { return nil }

func TestSQSThroughKills(t *testing.T) {
	t.Parallel()
	s := pair(t, []string{"sqs", "http"})
	s.createQueue("q", map[string]string{"VisibilityTimeout": "1"})
	testWork(s, "sqs", func(address string) (worker, error) {
		return &sqsWorker{ctx: s.Context, client: sdk(address, keyID, secret)}, nil
	})
}

func TestANodeThatHasLostASegmentGetsItFromItsPeer(t *testing.T) {
	t.Parallel()
	s := pair(t, onlyHTTP)
	s.call("POST", "/v1/queues/q?lines", "a\nb")
	primary, backup := s.Roles()
	s.must(backup.Stop())
	s.must(os.RemoveAll(backup.Dir + "/retained"))
	s.Restart(backup)
	primary.Kill()
	s.Nodes = []*node{backup}
	s.until("the backup to lead", func() bool {
		status, err := backup.Admin.Status(s.Context)
		return err == nil && status.Role == admin.Primary
	})
	same(t, "the messages", s.call("GET", "/v1/queues/q?format=lines", ""), "a\nb\n")
}

func TestAnOldCopyOfAFolderLosesNoMessage(t *testing.T) {
	t.Parallel()
	s := pair(t, onlyHTTP)
	a, b := s.Roles()
	s.call("POST", "/v1/queues/q", "first")
	old := t.TempDir()
	s.must(os.CopyFS(old, os.DirFS(b.Dir)))
	s.call("POST", "/v1/queues/q", "second")
	s.must(a.Stop())
	s.must(b.Stop())
	s.must(os.RemoveAll(b.Dir))
	s.must(os.CopyFS(b.Dir, os.DirFS(old)))

	s.must(a.Start())
	s.must(b.Start())
	var advised string
	s.must(a.Await(s.Context, func(status admin.Status) bool {
		if strings.Contains(status.WaitsFor, "The peer can add nothing") {
			advised = regexp.MustCompile(`--force-lead=\d+`).FindString(status.WaitsFor)
		}
		return advised != "" || status.Paired
	}))
	if advised != "" {
		s.must(a.Stop())
		s.must(a.Start(advised))
	}
	s.Roles()

	reader := s.streams().Read("q", stream.Range{})
	defer reader.Close()
	for _, want := range []string{"first", "second"} {
		record, err := reader.Next(s.Context)
		s.must(err)
		same(t, "a message", string(record.Body), want)
	}
}
