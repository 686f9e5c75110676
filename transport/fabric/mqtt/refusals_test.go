package mqtt_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/fabric"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s site) wantDenied(err error, right string) {
	s.t.Helper()
	if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), right) {
		s.t.Errorf("got error %v, want a denial of %q", err, right)
	}
}

func TestAMessageThatTheBrokerDiscardsIsNotConfirmed(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "message_size_limit 10", "acl_file "+writeFile(t, "topic readwrite t\ntopic read viewed\n"))
	if held, err := s.write("mqtt://HOST/t", "1", "2"); held != 0 || !strings.Contains(fmt.Sprint(err), "nobody has subscribed") {
		t.Errorf("with no subscriber it held %d, error %v", held, err)
	}
	_, err := s.write("mqtt://HOST/t?subscribers=optional", "unheard")
	must(t, err)

	s.reader("mqtt://HOST/viewed", "c")
	_, err = s.write("mqtt://HOST/viewed", "1")
	s.wantDenied(err, "to publish to viewed")

	reader := s.reader("mqtt://HOST/t", "c")
	if held, err := s.write("mqtt://HOST/t", "1", "2", "eleven long", "3"); held != 2 || !errors.Is(err, fabric.ErrTooLarge) {
		t.Errorf("past the size limit it held %d, error %v", held, err)
	}
	_, err = s.write("mqtt://HOST/t", "end")
	must(t, err)
	s.expect(reader, "t=1", "t=2", "t=end")
}

func TestAWriterKeepsToLowLimits(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "max_inflight_messages 1", "max_packet_size 100")
	s.reader("mqtt://HOST/t", "c").Close()
	bodies := append(slices.Repeat([]string{"small"}, 50), strings.Repeat("x", 100))
	if held, err := s.write("mqtt://HOST/t", bodies...); held != 50 || !errors.Is(err, fabric.ErrTooLarge) {
		t.Errorf("it held %d, error %v", held, err)
	}
}

func TestAMissingRightIsNamed(t *testing.T) {
	t.Parallel()
	closed := start(t, "allow_anonymous false")
	_, err := closed.write("mqtt://HOST/t", "1")
	closed.wantDenied(err, "to connect")
	_, err = closed.topic("mqtt://HOST/t").NewReader(closed.ctx, fabric.Reading{})
	closed.wantDenied(err, "to connect")

	plugins, _ := filepath.Glob("/usr/lib/*/mosquitto_dynamic_security.so")
	if len(plugins) == 0 {
		launchtest.Need(t, errors.New("there is no dynamic security plugin for Mosquitto"))
	}
	s := start(t, "allow_anonymous true", "plugin "+plugins[0], "plugin_opt_config_file "+writeFile(t, `{"defaultACLAccess": {"subscribe": false}}`))
	_, err = s.topic("mqtt://HOST/t").NewReader(s.ctx, fabric.Reading{})
	s.wantDenied(err, "to subscribe to t")
}

// startOldBroker returns the address of a proxy that refuses MQTT 5 as a broker of 3.1.1 must.
func (s site) startOldBroker() string {
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", "127.0.0.1:0")
	must(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	serve := func(near net.Conn) {
		defer near.Close()
		start := make([]byte, 256)
		n, _ := io.ReadAtLeast(near, start, len("\x10.\x00\x04MQTT\x05"))
		if strings.Contains(string(start[:n]), "MQTT\x05") {
			_, _ = near.Write([]byte{0x20, 2, 0, 1})
			return
		}
		far, err := new(net.Dialer).DialContext(s.ctx, "tcp", s.Address)
		if err != nil {
			return
		}
		defer far.Close()
		_, _ = far.Write(start[:n])
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(near)
		}
	}()
	return listener.Addr().String()
}

func TestAWriterFallsBackForABrokerWithoutMQTT5(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true")
	reader := s.reader("mqtt://HOST/t", "c")
	_, err := s.write("mqtt://"+s.startOldBroker()+"/t", "1", "2", "3")
	must(t, err)
	s.expect(reader, "t=1", "t=2", "t=3")
}

func (s site) loggedReader(topic *fabric.Topic) (fabric.Reader, *launchtest.Log) {
	log := new(launchtest.Log)
	reader, err := topic.NewReader(s.ctx, fabric.Reading{Logger: slog.New(slog.NewTextHandler(log, nil))})
	must(s.t, err)
	s.t.Cleanup(reader.Close)
	return reader, log
}

func TestASessionsEarlierTopicsAreNotHandled(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "max_inflight_messages 2")
	for _, earlier := range []string{"old", "older/+"} {
		s.reader("mqtt://HOST/"+earlier+"?client-id=id", "c").Close()
	}
	must(t, s.Publish(s.ctx, "old", []string{"1", "2", "3"}))
	reader, log := s.loggedReader(s.topic("mqtt://HOST/new/+?client-id=id"))
	must(t, s.Publish(s.ctx, "older/a", []string{"4", "5", "6"}))
	must(t, s.Publish(s.ctx, "new/a", []string{"7"}))
	s.expect(reader, "new/a=7")
	if strings.Count(log.String(), "their_topic=old") != 2 {
		t.Errorf("the log has %s", log)
	}
	if _, err := s.write("mqtt://HOST/old", "8"); !strings.Contains(fmt.Sprint(err), "nobody has subscribed") {
		t.Errorf("the old subscription has lasted: %v", err)
	}
}

func TestALostSessionIsLogged(t *testing.T) {
	t.Parallel()
	s := start(t, "allow_anonymous true", "persistence false")
	topic := s.topic("mqtt://HOST/t")
	expectLog := func(want string) {
		t.Helper()
		reader, log := s.loggedReader(topic)
		reader.Close()
		if got := log.String(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("the log has %q, want %q", got, want)
		}
	}
	expectLog("has no session")
	expectLog("")
	must(t, s.Restart(s.ctx))
	expectLog("has lost this reader's session")
}
