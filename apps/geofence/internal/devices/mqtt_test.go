package devices

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testservers/mosquitto"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const vanTopic = "owntracks/depot/van"

func fixAt(second int) string {
	return fmt.Sprintf(`{"_type":"location","lat":1,"lon":2,"tst":%d}`, 1_700_000_000+second)
}

var messages = []struct{ topic, payload, want string }{
	{vanTopic, fixAt(0), "depot/van true <nil>"},
	{"home/" + vanTopic, fixAt(0), "depot/van true <nil>"},
	{vanTopic, `{"_type":"location","topic":"owntracks/other/car","lat":1,"lon":2,"tst":1700000000}`, "depot/van true <nil>"},
	{vanTopic, "", " false <nil>"},
	{vanTopic, `{"_type":"lwt","tst":1700000000}`, " false <nil>"},
	{vanTopic + "/event", `{"_type":"transition","lat":1,"lon":2,"tst":1700000000}`, " false <nil>"},
	{vanTopic, `{"_type":"encrypted","data":"x"}`, "encryption is not supported"},
	{vanTopic, `{"_type":"location","lat":1,"lon":2}`, `false it has no "tst"`},
	{vanTopic, `{"_type":"location","lat":"north","lon":2,"tst":1700000000}`, "false latitude"},
	{vanTopic, `{"lat":1}`, `no "_type"`},
	{vanTopic, `online`, "not OwnTracks' JSON"},
	{vanTopic, strings.Repeat(" ", maxBodyBytes) + fixAt(0), "over the limit"},
	{vanTopic + strings.Repeat("n", 200), fixAt(0), "false USER/DEVICE"},
}

func TestMessages(t *testing.T) {
	for _, m := range messages {
		if fix, isFix, err := parseMessage(m.topic, []byte(m.payload)); !strings.Contains(fmt.Sprintf("%v %v %v", fix.Vehicle, isFix, err), m.want) {
			t.Errorf("%.100s gave %v, %v, error %v; want %q", m.payload, fix.Vehicle, isFix, err, m.want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, m := range messages {
		f.Add(m.topic, m.payload)
	}
	f.Fuzz(func(t *testing.T, topic, payload string) {
		if fix, isFix, _ := parseMessage(topic, []byte(payload)); isFix && (fix.At.IsZero() || !strings.HasSuffix(topic, fix.Vehicle.String())) {
			t.Errorf("got %+v", fix)
		}
	})
}

func TestABrokersURLNeedsNoTopic(t *testing.T) {
	for url, want := range map[string]string{
		"mqtt://:1": "mqtt://127.0.0.1:1/owntracks/+/+", "mqtts://u:p@:1/?client-id=a/b": "mqtts://127.0.0.1:1/owntracks/+/+", "mqtt://:1/phones/#": "mqtt://127.0.0.1:1/phones/#",
	} {
		if topic, err := ParseBroker(url); err != nil || topic.String() != want {
			t.Errorf("%s gave %v, error %v", url, topic, err)
		}
	}
}

func TestTheBrokerKeepsAFixUntilItsOutcomeIsStable(t *testing.T) {
	launchtest.Need(t, mosquitto.Find())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	broker, err := mosquitto.Start(ctx, group, dir, "allow_anonymous true")
	must(err)
	topic, err := ParseBroker("mqtt://" + broker.Address)
	must(err)
	session, err := topic.NewReader(ctx, fabric.Reading{Consumer: consumer})
	must(err)
	session.Close()

	// Each run answers the fixes that it is offered with the outcomes, and stops with one more unanswered.
	run := func(outcomes ...error) (offered []int64) {
		ctx, stop := context.WithTimeout(ctx, time.Minute)
		defer stop()
		Subscribe(ctx, topic, Config{Log: slog.New(slog.DiscardHandler), Timed: func(time.Duration) {}, Deliver: func(_ context.Context, m *fleet.Fix) error {
			if offered = append(offered, m.At.Unix()%100); len(offered) > len(outcomes) {
				stop()
				return ctx.Err()
			} else if len(offered) == 3 {
				return broker.Publish(ctx, vanTopic, []string{fixAt(4)})
			}
			return outcomes[len(offered)-1]
		}})
		return offered
	}
	must(broker.Publish(ctx, vanTopic, []string{"{", fixAt(1), fixAt(2)}))
	for i, step := range []struct {
		outcomes []error
		want     string
	}{
		{nil, "[1]"},
		{[]error{errors.New("no answer"), &client.Failure{Cause: "refused"}, nil}, "[1 1 2 4]"},
		{nil, "[4]"},
	} {
		if got := fmt.Sprint(run(step.outcomes...)); got != step.want {
			t.Fatalf("run %d was offered %s, want %s", i+1, got, step.want)
		}
	}
}
