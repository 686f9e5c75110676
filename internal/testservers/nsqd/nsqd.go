// Package nsqd runs a real NSQ cluster, for Tandem's own tests and benchmarks.
package nsqd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/internal/launch"
)

// Find returns an error if NSQ is not installed.
func Find() error {
	for _, name := range []string{"nsqd", "nsqlookupd"} {
		if _, err := exec.LookPath(program(name)); err != nil {
			return fmt.Errorf("there is no %s; .ci/install.d/nsq installs it", name)
		}
	}
	return nil
}

// program prefers the copy that CI installs to one on the PATH.
func program(name string) string {
	cache, _ := os.UserCacheDir() // without one, there is still the PATH
	path, _ := exec.LookPath(filepath.Join(cache, "tandem", "peers", "nsq", "bin", name))
	return cmp.Or(path, name)
}

// Cluster is an nsqlookupd and its nsqds.
type Cluster struct {
	Lookupd string // its HTTP address
	Daemons []*Daemon
}

// Daemon is an nsqd.
type Daemon struct {
	*launch.Server
	Address, HTTP string
}

// Start starts a cluster with its files in dir, and gives each nsqd any further flags.
func Start(ctx context.Context, group *launch.Group, dir string, daemons int, flags ...string) (*Cluster, error) {
	c := &Cluster{Lookupd: group.Address()}
	lookupdTCP := group.Address()
	_, err := start(ctx, group, "nsqlookupd", lookupdTCP, c.Lookupd)
	if err != nil {
		return nil, err
	}
	for i := range daemons {
		data := filepath.Join(dir, fmt.Sprint("nsqd-", i))
		if err := os.MkdirAll(data, 0o700); err != nil {
			return nil, err
		}
		d := &Daemon{Address: group.Address(), HTTP: group.Address()}
		own := []string{"--data-path", data, "--node-id", fmt.Sprint(i), "--lookupd-tcp-address", lookupdTCP, "--https-address="}
		d.Server, err = start(ctx, group, "nsqd", d.Address, d.HTTP, append(own, flags...)...)
		if err != nil {
			return nil, err
		}
		c.Daemons = append(c.Daemons, d)
	}
	return c, c.awaitDaemons(ctx, "/nodes")
}

func start(ctx context.Context, group *launch.Group, name, tcp, web string, flags ...string) (*launch.Server, error) {
	command := []string{program(name), "--tcp-address", tcp, "--http-address", web, "--broadcast-address=127.0.0.1", "--log-level=warn"}
	return group.StartServer(ctx, name, web, append(command, flags...)...)
}

// Addresses returns those of the daemons, with commas between.
func (c *Cluster) Addresses() string {
	var addresses []string
	for _, d := range c.Daemons {
		addresses = append(addresses, d.Address)
	}
	return strings.Join(addresses, ",")
}

// Create makes a topic and a channel of it on every daemon, and waits until nsqlookupd knows.
func (c *Cluster) Create(ctx context.Context, topic, channel string) error {
	for _, d := range c.Daemons {
		for _, path := range []string{"/topic/create?topic=" + topic, "/channel/create?topic=" + topic + "&channel=" + channel} {
			if _, err := call(ctx, http.MethodPost, d.HTTP+path); err != nil {
				return err
			}
		}
	}
	return c.awaitDaemons(ctx, "/lookup?topic="+topic)
}

// awaitDaemons waits until nsqlookupd's answer at a path lists every daemon.
func (c *Cluster) awaitDaemons(ctx context.Context, path string) error {
	return launch.Await(ctx, "nsqlookupd", func(ctx context.Context) error {
		answer, err := call(ctx, http.MethodGet, c.Lookupd+path)
		if err == nil && strings.Count(string(answer), `"tcp_port"`) < len(c.Daemons) {
			err = fmt.Errorf("it knows only of %s", answer)
		}
		return err
	})
}

func call(ctx context.Context, method, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // a daemon may have been restarted since the last
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return answer, err
}

// Stats returns the daemon's statistics, as JSON.
func (d *Daemon) Stats(ctx context.Context) ([]byte, error) {
	return call(ctx, http.MethodGet, d.HTTP+"/stats?format=json")
}
