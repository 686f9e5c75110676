package fabrics

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

func (r *rig) issue() secure.Flags {
	authority, err := devca.Create(filepath.Join(r.dir, "ca"))
	r.must(err)
	files, err := authority.Issue("broker", secure.Identity{Kind: secure.KindNode, Pair: "broker"}, "127.0.0.1")
	r.must(err)
	return files
}

// tryWriter returns what opening a writer once says.
func (r *rig) tryWriter(url string) error {
	topic, err := fabric.Parse(url, r.kind.Driver)
	r.must(err)
	w, err := topic.NewWriter(r.ctx, "probe")
	if err == nil {
		w.Close()
	}
	return err
}

// checkAccess takes a URL with the password "secret" and a parameter that makes the topic.
func (r *rig) checkAccess(url, making, ca string) *fabric.Subscriber {
	r.must(launch.Await(r.ctx, "the broker", func(context.Context) error {
		if err := r.tryWriter(url + "&ca=" + ca); !strings.Contains(fmt.Sprint(err), "would be made") {
			return fmt.Errorf("a missing topic got %w", err)
		}
		return nil
	}))
	r.pings.url = url + "&" + making + "&ca=" + ca
	for _, bad := range []string{strings.Replace(r.pings.url, "secret", "secret2", 1), url + "&" + making + "&tls=true"} {
		if err := r.tryWriter(bad); err == nil || strings.Contains(err.Error(), "secret") {
			r.Errorf("%s got %v", bad, err)
		}
	}
	from, err := r.channel(r.pings, "pings").Subscribe(r.ctx, fabric.Options{Logger: r.logger()})
	r.must(err)
	r.Cleanup(func() { from.Close() })
	r.passOne(from)
	return from
}

func (r *rig) passOne(to *fabric.Subscriber) {
	p, err := r.channel(r.pings, "pings").Publish(r.ctx, fabric.Options{Logger: r.logger()})
	r.must(err)
	r.publish(p, 1)
	r.must(p.Close(r.ctx))
	if m, err := to.Next(r.ctx); err != nil || m.Position.Seq != 1 {
		r.Errorf("got %+v (%v)", m, err)
	}
}

func TestNATSWithMutualTLSAndAPasswordAndAStreamThatIsMadeAgain(t *testing.T) {
	t.Parallel()
	program, missing := natsProgram(t.Context())
	launchtest.Need(t, missing)
	r := newRig(t, natsKind(), nil)
	files := r.issue()
	addresses, err := r.group.Addresses(1)
	r.must(err)
	host, port, _ := net.SplitHostPort(addresses[0])
	_, err = r.group.Start("nats", nil, program.Path, "--addr", host, "--port", port, "--jetstream", "--store_dir", r.dir, "--user", "me", "--pass", "secret",
		"--tlsverify", "--tlscert", files.Cert, "--tlskey", files.Key, "--tlscacert", files.CA)
	r.must(err)
	server := "nats://me:secret@" + addresses[0]
	from := r.checkAccess(server+"/pings?cert="+files.Cert+"&key="+files.Key, "replicas=1", files.CA)

	conn, err := natsio.Connect(server, natsio.RootCAs(files.CA), natsio.ClientCert(files.Cert, files.Key))
	r.must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	r.must(err)
	r.must(js.DeleteStream(r.ctx, "pings"))
	r.passOne(from)
}

func TestKafkaWithTLSAndSCRAM(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkaKind(), nil)
	files := r.issue()
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	r.must(err)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "me", "secret"))
	r.must(err)
	t.Cleanup(cluster.Close)
	r.checkAccess("kafka://me:secret@"+cluster.ListenAddrs()[0]+"/pings?sasl=scram-sha-256", "partitions=3", files.CA)
}
