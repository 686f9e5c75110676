// Package mosquitto runs a real MQTT broker, for Tandem's own tests and benchmarks.
package mosquitto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/tandem-platform/tandem/internal/launch"
)

// config has what docs/mqtt-amqp.md advises. Started by root, it would change to a user who cannot reach its folder.
const config = `listener %s %s
user %s
log_type error
persistence true
persistence_location %s/
max_queued_messages 10000000
max_inflight_messages 1000
set_tcp_nodelay true
%s
`

// Find returns an error if Mosquitto is not installed, or its clients, which are packaged apart.
func Find() error {
	for _, name := range []string{"mosquitto_pub", program()} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("there is no %s; .ci/install.d/mosquitto installs it", filepath.Base(name))
		}
	}
	return nil
}

// program falls back on where Debian puts the broker, which is not on every user's PATH.
func program() string {
	path, _ := exec.LookPath("mosquitto")
	return cmp.Or(path, "/usr/sbin/mosquitto")
}

// Broker is a running Mosquitto.
type Broker struct{ *launch.Server }

// Start starts a broker with its files in dir, and any further lines of configuration.
func Start(ctx context.Context, group *launch.Group, dir string, settings ...string) (*Broker, error) {
	self, err := user.Current()
	if err != nil {
		return nil, err
	}
	address := group.Address()
	path := filepath.Join(dir, "mosquitto.conf")
	host, port, _ := net.SplitHostPort(address)
	text := fmt.Appendf(nil, config, port, host, self.Username, dir, strings.Join(settings, "\n"))
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, text, 0o600)); err != nil {
		return nil, err
	}
	server, err := group.StartServer(ctx, "mosquitto", address, program(), "-c", path)
	return &Broker{server}, err
}

// Publish sends each line as a message with the broker's own client, at QoS 1 and with any further flags.
func (b *Broker) Publish(ctx context.Context, topic string, lines []string, flags ...string) error {
	host, port, _ := net.SplitHostPort(b.Address)
	command := exec.CommandContext(ctx, "mosquitto_pub", append([]string{"-h", host, "-p", port, "-q", "1", "-t", topic, "-l"}, flags...)...)
	command.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("mosquitto_pub: %w: %s", err, output)
	}
	return nil
}

// Restart stops the broker with SIGTERM, and starts it again. Killed, it would
// lose what it has confirmed since it last saved.
func (b *Broker) Restart(ctx context.Context) error { return b.RestartGently(ctx) }
