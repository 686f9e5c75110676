package mqtt_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/testservers/mosquitto"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

// The conformance suite is in perf/internal/fabrics. These test what is MQTT's own.

var must = testkit.Must

type site struct {
	*mosquitto.Broker
	t   *testing.T
	ctx context.Context
}

func start(t *testing.T, settings ...string) site {
	launchtest.Need(t, mosquitto.Find())
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	group, ctx := launch.NewGroup(ctx, t.Output())
	t.Cleanup(group.Close)
	broker, err := mosquitto.Start(ctx, group, dir, settings...)
	must(t, err)
	return site{broker, t, ctx}
}

// topic takes a URL with HOST for the broker's address.
func (s site) topic(url string) *fabric.Topic {
	topic, err := fabric.Parse(strings.Replace(url, "HOST", s.Address, 1), mqtt.Driver())
	must(s.t, err)
	return topic
}

func (s site) reader(url, consumer string) fabric.Reader {
	reader, err := s.topic(url).NewReader(s.ctx, fabric.Reading{Consumer: consumer})
	must(s.t, err)
	s.t.Cleanup(reader.Close)
	return reader
}

func (s site) write(url string, bodies ...string) (held int, err error) {
	writer, err := s.topic(url).NewWriter(s.ctx, "p")
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	var messages []fabric.Outgoing
	for _, body := range bodies {
		messages = append(messages, fabric.Outgoing{Body: []byte(body)})
	}
	for n := 0; held < len(messages) && err == nil; held += n {
		n, err = writer.Write(s.ctx, messages[held:])
	}
	return held, err
}

func (s site) expect(reader fabric.Reader, want ...string) {
	s.t.Helper()
	for len(want) > 0 {
		records, err := reader.Read(s.ctx)
		must(s.t, err)
		for _, record := range records {
			if got := record.Subject + "=" + string(record.Body); len(want) == 0 || got != want[0] {
				s.t.Fatalf("got %s, want %.20q", got, want[:min(len(want), 3)])
			}
			want = want[1:]
		}
	}
}

func TestARetainedMessageIsNotReadAgainNorBlocksTheRest(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "max_inflight_messages 2")
	for i := range 3 {
		must(t, s.Publish(s.ctx, fmt.Sprint("t/", i), []string{"old"}, "--retain"))
	}
	reader := s.reader("mqtt://HOST/t/+", "c")
	must(t, s.Publish(s.ctx, "t/0", []string{"new"}, "--retain"))
	s.expect(reader, "t/0=new")
}

func TestEachConsumerGetsAllAndANewReaderEndsTheOld(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true")
	const url = "mqtt://HOST/t"
	old, other := s.reader(url, "c"), s.reader(url, "d")
	_, err := s.write(url, "1", "2")
	must(t, err)
	s.expect(old, "t=1", "t=2")
	s.expect(other, "t=1", "t=2")
	s.expect(s.reader(url, "c"), "t=1", "t=2")
	if _, err := old.Read(s.ctx); err == nil || !strings.Contains(err.Error(), "another client took the id") {
		t.Errorf("got error %v", err)
	}
}

func TestABacklogThatTheBrokerDoesNotPaceIsReadInBoundedParts(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "max_inflight_messages 0")
	const url = "mqtt://HOST/t"
	s.reader(url, "c").Close()
	bodies := make([]string, 10_000)
	for i := range bodies {
		bodies[i] = fmt.Sprint(i)
	}
	_, err := s.write(url, bodies...)
	must(t, err)
	for reader := s.reader(url, "c"); len(bodies) > 0; {
		records, err := reader.Read(s.ctx)
		must(t, err)
		if last := len(records) - 1; last >= 4096 || string(records[last].Body) != bodies[last] {
			t.Fatalf("got %d records, up to %s", len(records), records[last].Body)
		}
		bodies = bodies[len(records):]
	}
}

func TestTLSAndPasswords(t *testing.T) {
	t.Parallel()
	launchtest.Need(t, mosquitto.Find())
	dir := t.TempDir()
	authority, err := devca.Create(dir)
	must(t, err)
	files, err := authority.Issue("broker", secure.Identity{Kind: secure.KindNode, Pair: "p"})
	must(t, err)
	passwords := filepath.Join(dir, "passwords")
	must(t, exec.CommandContext(t.Context(), "mosquitto_passwd", "-c", "-b", passwords, "u", "hunter2").Run())
	s := start(t, "cafile "+files.CA, "certfile "+files.Cert, "keyfile "+files.Key, "require_certificate true", "password_file "+passwords)
	trust, own := "@HOST/t?ca="+files.CA, "&cert="+files.Cert+"&key="+files.Key
	reader := s.reader("mqtts://u:hunter2"+trust+own, "c")
	for _, url := range []string{"mqtts://u:hunter3" + trust + own, "mqtts://u:hunter2" + trust, "mqtts://u:hunter2@HOST/t?" + own, "mqtt://u:hunter2@HOST/t"} {
		if _, err := s.write(url, "refused"); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gave error %v", url, err)
		}
	}
	held, err := s.write("mqtts://u:hunter2"+trust+own+"&max-bytes=2", "ok", "too long", "no")
	if held != 1 || !errors.Is(err, fabric.ErrTooLarge) {
		t.Errorf("held %d, error %v", held, err)
	}
	s.expect(reader, "t=ok")
}

func TestBadTopicsAreRefused(t *testing.T) {
	for path, want := range map[string]string{"a+": "a whole level", "#/a": "# the last", "a%00": "no control characters", "a?max-bytes=0": "max-bytes must be", "a/+": "can only be read"} {
		topic, err := fabric.Parse("mqtt://:1/"+path, mqtt.Driver())
		if err == nil {
			_, err = topic.NewWriter(t.Context(), "p")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave error %v, want %q", path, err, want)
		}
	}
}
