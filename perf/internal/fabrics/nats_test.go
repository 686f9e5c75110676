package fabrics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// newNATSRig has a server of its own, with a configuration file.
func newNATSRig(t *testing.T, config string) (*rig, *NATSCluster) {
	t.Parallel()
	launchtest.Need(t, findNATS())
	r := newRig(t, natsKind(), nil)
	file := filepath.Join(r.dir, "nats.conf")
	r.must(os.WriteFile(file, []byte("debug: false\n"+config), 0o600))
	cluster, err := StartNATS(r.ctx, r.group, r.dir, 1, "--config", file)
	r.must(err)
	r.server = cluster
	r.pings = r.newTopic()
	r.pongs = r.newTopic()
	return r, cluster
}

func (r *rig) streamInfo(cluster *NATSCluster, name string) (info *jetstream.StreamInfo) {
	r.must(cluster.Ask(r.ctx, "stream "+name, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err
	}))
	return info
}

// These steps move a stream's creation time on a server that lacks nats-server's pull request 8471, such as 2.12.14.
func TestNATSAfterARestartAnEditAndARestart(t *testing.T) {
	r, cluster := newNATSRig(t, "")
	r.startAlone("echo", r.consuming())
	r.appendPings(10, plainPing)
	r.expectRest()
	before := r.streamInfo(cluster, r.pings.name)
	r.must(cluster.Restart(r.ctx))
	r.must(cluster.Ask(r.ctx, "an edit", func(ctx context.Context, js jetstream.JetStream) error {
		before.Config.Description = "edited"
		_, err := js.UpdateStream(ctx, before.Config)
		return err
	}))
	r.must(cluster.Restart(r.ctx))
	t.Log("the creation time moved by", r.streamInfo(cluster, r.pings.name).Created.Sub(before.Created))
	r.appendPings(1, plainPing)
	r.expectRest()
}

// These steps move a stream's creation time on a cluster that lacks nats-server's pull request 8449, such as 2.12.14.
func TestNATSAfterARepeatedCreationAndARestart(t *testing.T) {
	t.Parallel()
	launchtest.Need(t, findNATS())
	r := newRig(t, natsKind(), nil)
	cluster, err := StartNATS(r.ctx, r.group, r.dir, natsServers)
	r.must(err)
	r.server = cluster
	r.pings = r.newTopic()
	r.startAlone("echo", r.consuming())
	r.appendPings(10, plainPing)
	r.expectRest()
	before := r.streamInfo(cluster, r.pings.name).Created
	_, err = cluster.Topic(r.ctx, r.pings.name)
	r.must(err)
	for _, server := range cluster.servers {
		_ = server.Stop() // a clean stop stores the new time; its exit code does not matter
	}
	r.must(cluster.Restart(r.ctx))
	t.Log("the creation time moved by", r.streamInfo(cluster, r.pings.name).Created.Sub(before))
	r.appendPings(1, plainPing)
	r.expectRest()
}

func TestNATSRetentionBeforeAnAckStopsThePublisherUntilAnOperatorChooses(t *testing.T) {
	for choice, want := range map[string]uint64{"skip": 3, "resend": 2} {
		t.Run(choice, func(t *testing.T) {
			r, cluster := newNATSRig(t, "")
			link := new(throttle)
			publishing := func(to topic) []string { return []string{"--publish", "pongs=" + to.url} }
			n := r.startAlone("echo", publishing(r.pongs))
			s, err := client.Dial(r.ctx, n.Address, echo.Pings.Name(), client.Options{})
			r.must(err)
			publishOne := func() {
				r.publish(s, 1)
				r.must(s.Close(r.ctx))
				r.awaitStatus(func(status admin.Status) bool { return status.OutboxMessages["pongs"] == 0 })
			}
			redial := func() {
				s, err = client.Dial(r.ctx, r.addresses(), echo.Pings.Name(), client.Options{})
				r.must(err)
			}
			publishOne()

			// Retention of what was acked, and of others' messages, is no cause for doubt.
			r.must(n.Stop())
			r.must(cluster.Append(r.ctx, r.pongs.name, []byte("{}")))
			r.must(cluster.Discard(r.ctx, r.pongs.name))
			n = r.startAlone("echo", publishing(r.behind(link, r.pongs)))
			redial()
			publishOne()

			link.deaf.Store(true)
			redial()
			r.publish(s, 1)
			r.must(s.Close(r.ctx))
			r.awaitStatus(func(admin.Status) bool { return r.streamInfo(cluster, r.pongs.name).State.Msgs == 2 })
			n.Kill()
			r.must(cluster.Discard(r.ctx, r.pongs.name))
			n = r.startAlone("echo", publishing(r.pongs))
			token := r.awaitDoubt("retention has removed")

			r.restartWith(n, publishing(r.pongs.with("resume="+token+":"+choice)))
			redial()
			publishOne()
			m, err := r.subscribe(nil).Next(r.ctx)
			r.must(err)
			var pong echo.Pong
			r.must(pong.Decode(m.Payload))
			if pong.Number != want {
				t.Errorf("the stream starts with pong %d, want %d", pong.Number, want)
			}
		})
	}
}

func TestNATSUnderLowLimits(t *testing.T) {
	r, _ := newNATSRig(t, "max_payload: 600\njetstream { limits { batch { max_msgs: 40 } } }")
	r.startAlone("echo", r.consuming())
	s := r.dial()
	r.publish(s, 500)
	r.expectAll(s, r.subscribeDirectly(nil))
}

func TestNATSPassesAMessageThatTakesLongerThanItsTimeoutForSilence(t *testing.T) {
	r, _ := newNATSRig(t, "")
	s := r.dial()
	r.must(r.send(s, 1, echo.Ping{Padding: noise(3.3 * slowBytesPerSecond)}))
	r.must(s.Flush(r.ctx))
	r.pings = r.behind(new(throttle), r.pings)
	r.startAlone("echo", r.consuming())
	r.expectRest()
}

func TestNATSWorksWithTheDocumentedRightsAndNamesOneThatIsMissing(t *testing.T) {
	denials := []string{"$JS.API.STREAM.INFO", "$JS.API.CONSUMER.CREATE", "$JS.API.STREAM.MSG.GET", "*.from"}
	config := "no_auth_user: all\nauthorization { users: [{user: all, password: secret}"
	config += `, {user: documented, password: secret, permissions: {subscribe: "_INBOX.>", publish: [
		"$JS.API.STREAM.INFO.made", "$JS.API.STREAM.MSG.GET.made", "$JS.API.CONSUMER.CREATE.made.>", "$JS.FC.>", "made.from.>", "$JS.API.STREAM.CREATE.made"]}}`
	for i, subject := range denials {
		config += fmt.Sprintf(`, {user: u%d, password: secret, permissions: {publish: {deny: "%s.>"}}}`, i, subject)
	}
	r, _ := newNATSRig(t, config+"]}")
	documented := strings.NewReplacer("://", "://documented:secret@", r.pings.name, "made?replicas=1").Replace(r.pings.url)
	r.must(r.passThrough(topic{url: documented}))
	for i, subject := range denials {
		limited := topic{url: strings.Replace(r.pings.url, "://", fmt.Sprintf("://u%d:secret@", i), 1)}
		err := r.passThrough(limited)
		if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), strings.TrimPrefix(subject, "*")) {
			t.Errorf("without %s, got %v", subject, err)
		}
	}
}

// passThrough publishes a message and reads one. It gives up long before a retry could be taken for an answer.
func (r *rig) passThrough(on topic) error {
	ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
	defer cancel()
	pings := r.channel(on, "pings")
	p, err := pings.Publish(ctx, fabric.Options{Name: "gateway", Logger: r.logger()})
	if err != nil {
		return err
	}
	err = errors.Join(r.send(p, 1, echo.Ping{}), p.Close(ctx))
	if err != nil {
		return err
	}
	from, err := pings.Subscribe(ctx, fabric.Options{Logger: r.logger()})
	if err != nil {
		return err
	}
	defer from.Close()
	_, err = from.Next(ctx)
	return err
}
