package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

var release = flag.String("create", "", "store a fixture for this `VERSION`")

var everyPort = []string{"http", "kestrel", "sqs"}

func TestCreate(t *testing.T) {
	if *release == "" {
		t.Skip("it needs -create")
	}
	s := alone(t, everyPort)
	s.call("POST", "/v1/queues/log?lines&producer=p&sequence=1", "a\nb", "Content-Type", "text/plain")
	s.call("PUT", "/v1/queues/log/settings", `{"keep_bytes": 500000}`)
	s.call("POST", "/v1/queues/log", strings.Repeat("c", 1<<16)) // which fills a segment
	s.call("POST", "/v1/queues/log", "d")
	converse(t, s.dial("kestrel"), set("work", "1")+"set work 7 0 1\r\n2\r\nget work\r\n", stored+stored+value("work", "1"))
	q := s.createQueue("q.fifo", map[string]string{"FifoQueue": "true", "VisibilityTimeout": "5"})
	s.call("PUT", "/v1/queues/q.fifo/settings", `{"keep_age": "0s"}`)
	for _, body := range []string{"first", "second"} {
		q.send(sqs.SendMessageInput{
			MessageBody: &body, MessageGroupId: new("g"), MessageDeduplicationId: &body,
			MessageAttributes: map[string]types.MessageAttributeValue{"Hello": {DataType: new("String"), StringValue: new("There")}},
		})
	}
	handle := *q.expect(sqs.ReceiveMessageInput{}, "first")[0].ReceiptHandle
	s.must(s.Nodes[0].Stop())
	dir := filepath.Join("testdata", *release)
	s.must(os.Mkdir(dir, 0o750))
	s.must(os.CopyFS(filepath.Join(dir, "data"), os.DirFS(s.Nodes[0].Dir)))
	s.must(os.WriteFile(filepath.Join(dir, "receipt"), []byte(handle), 0o600))
}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/v*")
	if len(releases) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dir := range releases {
		s, data := newRig(t), t.TempDir()
		n, command := s.newNode(everyPort, nil)
		handle, err := os.ReadFile(filepath.Join(dir, "receipt"))
		s.must(err)
		launchtest.CopyFixture(t, filepath.Join(data, "q-a"), filepath.Join(dir, "data"))
		n.Node, err = s.Group.StartAlone(s.Context, "q", data, command...)
		s.must(err)

		log := "a\nb\n" + strings.Repeat("c", 1<<16) + "\nd\n"
		same(t, "the stream", s.lines("log"), log)
		contains(t, s.call("POST", "/v1/queues/log?producer=p&sequence=2", "b"), `"repeats":1`)
		converse(t, s.dial("kestrel"), "get work\r\nget work\r\n", "VALUE work 7 1\r\n2\r\n"+end+end)
		q := s.createQueue("q.fifo", map[string]string{"FifoQueue": "true", "VisibilityTimeout": "5"})
		same(t, "its old receipt", codeOf(q.release(types.Message{ReceiptHandle: new(string(handle))})), "AWS.SimpleQueueService.MessageNotInflight")
		first := q.expect(sqs.ReceiveMessageInput{}, "first")[0]
		same(t, "its receives", first.Attributes["ApproximateReceiveCount"], "2")
		q.delete(first)
		second := q.expect(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"All"}}, "second")[0]
		same(t, "its attribute", *second.MessageAttributes["Hello"].StringValue, "There")
		run(t, nil, os.Args[0], "import", filepath.Join(dir, "data", "retained"), "--to", s.Address("http"), "--prefix=copy.")
		same(t, "its segments alone", s.lines("copy.log"), log)
	}
}
