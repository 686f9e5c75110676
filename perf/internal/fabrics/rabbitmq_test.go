package fabrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/amqp"
)

// testOwn tests what is the AMQP driver's own. The suite calls it, since RabbitMQ is too slow to start twice.
func (s *rabbitServer) testOwn(t *testing.T) {
	for name, test := range map[string]func(rabbitTest){
		"a writer waits for a queue, and each consumer gets all": rabbitTest.fanOut,
		"a new reader starts at the oldest that is not acked":    rabbitTest.succession,
		"a full queue loses nothing with a window of one":        rabbitTest.fullQueue,
		"text and split bodies are read":                         rabbitTest.bodies,
		"a missing right is named":                               rabbitTest.rights,
		"users, virtual hosts and bad addresses":                 rabbitTest.refusals,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test(rabbitTest{t, s, ctx})
		})
	}
}

type rabbitTest struct {
	*testing.T
	server *rabbitServer
	ctx    context.Context
}

func (r rabbitTest) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// topic takes what follows a URL's scheme, with HOST for the broker's address.
func (r rabbitTest) topic(url string) *fabric.Topic {
	topic, err := fabric.Parse("amqp://"+strings.Replace(url, "HOST", r.server.Address, 1), amqp.Driver())
	r.must(err)
	return topic
}

func (r rabbitTest) reader(url, consumer string) fabric.Reader {
	r.Helper()
	reader, err := r.topic(url).NewReader(r.ctx, fabric.Reading{Consumer: consumer})
	r.must(err)
	r.Cleanup(reader.Close)
	return reader
}

func (r rabbitTest) write(url string, bodies ...string) (held int, err error) {
	writer, err := r.topic(url).NewWriter(r.ctx, "p")
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	var messages []fabric.Outgoing
	for _, body := range bodies {
		messages = append(messages, fabric.Outgoing{Body: []byte(body)})
	}
	for n := 0; held < len(messages) && err == nil; held += n {
		n, err = writer.Write(r.ctx, messages[held:])
	}
	return held, err
}

func (r rabbitTest) expect(reader fabric.Reader, want ...string) {
	r.Helper()
	var got []string
	for len(got) < len(want) {
		records, err := reader.Read(r.ctx)
		r.must(err)
		for _, record := range records {
			got = append(got, string(record.Body))
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func (r rabbitTest) fanOut() {
	const url = "HOST/fan out+é%2F1"
	if held, err := r.write(url, "1", "2"); held != 0 || !strings.Contains(fmt.Sprint(err), "no queue") {
		r.Fatalf("held %d, error %v", held, err)
	}
	readers := []fabric.Reader{r.reader(url, "c"), r.reader(url, "d")}
	_, err := r.write(url, "1", "2")
	r.must(err)
	for _, reader := range readers {
		r.expect(reader, "1", "2")
	}
}

func (r rabbitTest) succession() {
	const url, pastTheDefaultDeliveryLimit = "HOST/succession?window=40", 22
	bodies := make([]string, 100)
	for i := range bodies {
		bodies[i] = fmt.Sprint(i)
	}
	old := r.reader(url, "c")
	_, err := r.write(url, bodies...)
	r.must(err)
	for range pastTheDefaultDeliveryLimit {
		r.expect(old, bodies[:40]...)
		next := r.reader("HOST/queues/succession.{consumer}?window=40", "c")
		old.Close()
		old = next
	}
}

func (r rabbitTest) fullQueue() {
	const url = "HOST/queues/short?window=1"
	bodies := []string{strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40), "d"}
	held, err := r.write(url, bodies...)
	if held != 2 || !strings.Contains(fmt.Sprint(err), "rejected") {
		r.Fatalf("held %d, error %v", held, err)
	}
	// A wider window lets a small message past a large one, and the writer says so.
	reader := r.reader(url, "c")
	for _, body := range bodies[:held] {
		r.expect(reader, body)
		r.must(reader.Ack(1))
	}
	reader.Close()
	if held, err := r.write("HOST/queues/short", "a", strings.Repeat("b", 100), "c"); held != 1 || !strings.Contains(fmt.Sprint(err), "needs window=1") {
		r.Errorf("held %d, error %v", held, err)
	}
}

func (r rabbitTest) bodies() {
	reader := r.reader("HOST/bodies", "c")
	session, err := r.server.session(r.ctx)
	r.must(err)
	sender, err := session.NewSender(r.ctx, "/exchanges/bodies", nil)
	r.must(err)
	for _, m := range []*goamqp.Message{{Value: "text"}, {Value: []byte("bytes")}, {Data: [][]byte{[]byte("sp"), []byte("lit")}}, {Value: 7}} {
		r.must(sender.Send(r.ctx, m, nil))
	}
	r.expect(reader, "text", "bytes", "split", "")
}

func (r rabbitTest) refusals() {
	const url = "clerk:hunter2@HOST/orders?vhost=shop"
	reader := r.reader(url, "c")
	_, err := r.write(url, "1")
	r.must(err)
	r.expect(reader, "1")
	for url, want := range map[string]string{
		"clerk:hunter2@HOST/orders": "vhost", "HOST/queues/missing": "no queue 'missing'", "HOST/queues/a.{consumer}": "can only be read", "HOST/amq.own": "reserved",
	} {
		if _, err := r.write(url, "2"); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter") {
			r.Errorf("%s gave error %v, want %q", url, err, want)
		}
	}
}

func (r rabbitTest) rights() {
	for url, want := range map[string][2]string{
		"visitor:hunter2@HOST/queues/short": {"write access", "read access"},
		"visitor:hunter2@HOST/orders":       {"configure access", "configure access"},
	} {
		_, unwritten := r.write(url, "1")
		_, unread := r.topic(url).NewReader(r.ctx, fabric.Reading{Consumer: "c"})
		for i, err := range []error{unwritten, unread} {
			if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), want[i]) {
				r.Errorf("%s gave error %v, want a denial of %q", url, err, want[i])
			}
		}
	}
}
