package fabrics

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tandem-platform/tandem/internal/launch"
)

const slowBytesPerSecond = 2_000_000 / 8

// throttle is a link that gives each direction of each connection 2 Mbit/s, until it is lifted.
type throttle struct {
	lifted atomic.Bool
	deaf   atomic.Bool // what the server sends is lost
}

func (t *throttle) delay(bytes int) {
	if !t.lifted.Load() {
		time.Sleep(time.Duration(bytes) * time.Second / slowBytesPerSecond)
	}
}

const throttleChunk = 8 << 10

// throttledConn is the server's end.
type throttledConn struct {
	net.Conn
	link *throttle
}

func (c throttledConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), throttleChunk)])
	c.link.delay(n)
	return n, err
}

func (c throttledConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := min(len(p)-written, throttleChunk)
		c.link.delay(n)
		if !c.link.deaf.Load() {
			n, err = c.Conn.Write(p[written : written+n])
		}
		written += n
	}
	return written, err
}

type throttledListener struct {
	net.Listener
	link *throttle
}

func (l throttledListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return throttledConn{conn, l.link}, err
}

func (t *throttle) listen(network, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), network, address)
	return throttledListener{listener, t}, err
}

// proxy returns an address that leads to a server over the link.
func (r *rig) proxy(link *throttle, server string) string {
	listener, err := link.listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.Cleanup(func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(r.ctx, near, server)
		}
	}()
	return listener.Addr().String()
}

func relay(ctx context.Context, near net.Conn, server string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { far.Close() })()
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near) // either end may hang up
	}()
	_, _ = io.Copy(near, far)
}

// behind returns a topic as it is reached over the link.
func (r *rig) behind(link *throttle, t topic) topic {
	_, rest, _ := strings.Cut(t.url, "://")
	hosts, _, _ := strings.Cut(rest, "/")
	hosts = hosts[strings.LastIndexByte(hosts, '@')+1:]
	var proxies []string
	for host := range strings.SplitSeq(hosts, ",") {
		proxies = append(proxies, r.proxy(link, host))
	}
	return topic{t.name, strings.Replace(t.url, hosts, strings.Join(proxies, ","), 1)}
}

// startKfake runs a broker in the test's own process, and makes it the rig's.
func (r *rig) startKfake(options ...kfake.Opt) (*kfake.Cluster, *kfakeServer) {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	r.must(err)
	r.Cleanup(cluster.Close)
	server := &kfakeServer{&launch.Server{Address: cluster.ListenAddrs()[0]}}
	r.server = server
	return cluster, server
}
