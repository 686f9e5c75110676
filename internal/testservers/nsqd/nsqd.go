// Package nsqd runs a real NSQ cluster, for Tandem's own tests and benchmarks.
package nsqd

import (
	"context"
	"encoding/json"
	"errors"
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
	_, err := program("nsqd")
	if err == nil {
		_, err = program("nsqlookupd")
	}
	return err
}

func program(name string) (string, error) {
	cache, _ := os.UserCacheDir() // without one, there is still the PATH
	path, err := exec.LookPath(filepath.Join(cache, "tandem", "peers", "nsq", "bin", name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			return "", fmt.Errorf("there is no %s; .ci/install.d/nsq installs it", name)
		}
	}
	return path, nil
}

// Cluster is an nsqlookupd and its nsqds.
type Cluster struct {
	Lookupd string // its HTTP address
	Daemons []*Daemon
}

// Daemon is an nsqd.
type Daemon struct {
	*launch.Process
	Address, HTTP string

	group *launch.Group
	flags []string
}

// Start starts a cluster with its files in dir, and gives each nsqd any further flags.
func Start(ctx context.Context, group *launch.Group, dir string, daemons int, flags ...string) (*Cluster, error) {
	addresses, err := group.Addresses(2 + 2*daemons)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Lookupd: addresses[1]}
	if _, err := start(ctx, group, "nsqlookupd", addresses[0], c.Lookupd); err != nil {
		return nil, err
	}
	for i := range daemons {
		data := filepath.Join(dir, fmt.Sprint("nsqd-", i))
		d := &Daemon{Address: addresses[2+2*i], HTTP: addresses[3+2*i], group: group}
		d.flags = append([]string{"--data-path", data, "--node-id", fmt.Sprint(i), "--lookupd-tcp-address", addresses[0], "--https-address="}, flags...)
		if err := errors.Join(os.MkdirAll(data, 0o700), d.Start(ctx)); err != nil {
			return nil, err
		}
		c.Daemons = append(c.Daemons, d)
	}
	return c, launch.Await(ctx, "nsqlookupd", func(ctx context.Context) error {
		var nodes struct{ Producers []struct{} }
		answer, err := call(ctx, http.MethodGet, c.Lookupd+"/nodes")
		if err == nil && (json.Unmarshal(answer, &nodes) != nil || len(nodes.Producers) < daemons) {
			err = fmt.Errorf("it knows only of %s", answer)
		}
		return err
	})
}

func start(ctx context.Context, group *launch.Group, name, tcp, web string, flags ...string) (*launch.Process, error) {
	path, err := program(name)
	if err != nil {
		return nil, err
	}
	flags = append([]string{"--tcp-address", tcp, "--http-address", web, "--broadcast-address=127.0.0.1", "--log-level=warn"}, flags...)
	process, err := group.Start(name, nil, path, flags...)
	if err != nil {
		return nil, err
	}
	return process, launch.AwaitPort(ctx, web)
}

// Start starts a daemon that has been stopped, with its files.
func (d *Daemon) Start(ctx context.Context) (err error) {
	d.Process, err = start(ctx, d.group, "nsqd", d.Address, d.HTTP, d.flags...)
	return err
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
	return launch.Await(ctx, "nsqlookupd", func(ctx context.Context) error {
		answer, err := call(ctx, http.MethodGet, c.Lookupd+"/lookup?topic="+topic)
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
