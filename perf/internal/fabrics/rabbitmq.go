package fabrics

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/tools"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/amqp"
)

const rabbitConfig = `listeners.tcp.1 = %s
distribution.listener.interface = 127.0.0.1
max_message_size = %d
log.file = false
log.console = false
definitions.import_backend = local_filesystem
definitions.local.path = %s
`

// rabbitDefinitions add, for the tests, a user with a virtual host, a user with no rights, and a queue that refuses when it is full.
const rabbitDefinitions = `{
  "vhosts": [{"name": "/"}, {"name": "shop"}],
  "users": [{"name": "guest", "password": "guest", "tags": []}, {"name": "clerk", "password": "hunter2", "tags": []}, {"name": "visitor", "password": "hunter2", "tags": []}],
  "permissions": [
    {"user": "guest", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"},
    {"user": "visitor", "vhost": "/", "configure": "^$", "write": "^$", "read": "^$"},
    {"user": "clerk", "vhost": "shop", "configure": ".*", "write": ".*", "read": ".*"}
  ],
  "queues": [{"name": "short", "vhost": "/", "durable": true, "auto_delete": false, "arguments": {"x-max-length-bytes": 100, "x-overflow": "reject-publish"}}]
}`

func rabbitKind() Kind {
	return Kind{Name: "amqp", Driver: amqp.Driver(), Find: FindRabbit, Start: func(ctx context.Context, group *launch.Group, dir string) (Server, error) {
		server, err := StartRabbit(ctx, group, dir)
		return &rabbitServer{server}, err
	}}
}

// FindRabbit returns an error if RabbitMQ is not installed.
func FindRabbit() error {
	_, err := rabbitPrefix()
	return err
}

func rabbitPrefix() (prefix string, err error) {
	home, err := tools.Home()
	if err != nil {
		return "", err
	}
	prefix = filepath.Join(home, "rabbitmq")
	if _, err := os.Stat(filepath.Join(prefix, "bin", "rabbitmq-server")); err != nil {
		return "", fmt.Errorf("%w; .ci/install.d/rabbitmq installs it", err)
	}
	return prefix, nil
}

type rabbitServer struct{ *launch.Server }

// StartRabbit starts a broker.
func StartRabbit(ctx context.Context, group *launch.Group, dir string) (*launch.Server, error) {
	prefix, err := rabbitPrefix()
	if err != nil {
		return nil, err
	}
	address, names := group.Address(), group.Address()
	_, namesPort, _ := net.SplitHostPort(names)
	_, clusterPort, _ := net.SplitHostPort(group.Address())
	config, plugins, definitions := filepath.Join(dir, "rabbitmq.conf"), filepath.Join(dir, "plugins"), filepath.Join(dir, "definitions.json")
	if err := errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(config, fmt.Appendf(nil, rabbitConfig, address, MaxBytes, definitions), 0o600),
		os.WriteFile(plugins, []byte("[].\n"), 0o600),
		os.WriteFile(definitions, []byte(rabbitDefinitions), 0o600),
	); err != nil {
		return nil, err
	}
	// Erlang would start its name server as a daemon, which would outlive the group.
	if _, err := group.StartServer(ctx, "epmd", names, filepath.Join(prefix, "bin", "epmd"), "-address", "127.0.0.1", "-port", namesPort); err != nil {
		return nil, err
	}
	return group.StartServer(ctx, "rabbitmq", address, "env",
		"PATH="+filepath.Join(prefix, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"), "HOME="+dir,
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+namesPort, "ERL_CRASH_DUMP_SECONDS=0",
		"RABBITMQ_NODENAME=rabbit@localhost", "RABBITMQ_DIST_PORT="+clusterPort,
		"RABBITMQ_CONFIG_FILE="+config, "RABBITMQ_ENABLED_PLUGINS_FILE="+plugins,
		"RABBITMQ_MNESIA_BASE="+filepath.Join(dir, "data"), "RABBITMQ_LOG_BASE="+filepath.Join(dir, "log"),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none", // no spinning on cores that it shares
		"RUNNING_UNDER_SYSTEMD=true", // the script then becomes the broker, so that a kill reaches it
		filepath.Join(prefix, "lib", "rabbitmq", "sbin", "rabbitmq-server"),
	)
}

// Restart first lets the newest queue age. RabbitMQ 4.2.5 saves a quorum queue's name only a moment
// after it has declared it, and if killed before that, comes back with the queue unusable.
func (s *rabbitServer) Restart(ctx context.Context) error {
	const namesSaved = 2 * time.Second
	time.Sleep(namesSaved)
	return s.Server.Restart(ctx)
}

// Topic has the driver declare the queue, so that the bare client gets one of the same kind.
func (s *rabbitServer) Topic(ctx context.Context, name string) (string, error) {
	url := fmt.Sprintf("amqp://%s/%s?queue=%[2]s", s.Address, name)
	topic, err := fabric.Parse(url, amqp.Driver())
	if err != nil {
		return "", err
	}
	reader, err := topic.NewReader(ctx, fabric.Reading{})
	if err == nil {
		reader.Close()
	}
	return url, err
}

func (s *rabbitServer) session(ctx context.Context) (*goamqp.Session, error) {
	conn, err := goamqp.Dial(ctx, "amqp://"+s.Address, &goamqp.ConnOptions{SASLType: goamqp.SASLTypeAnonymous()})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	return conn.NewSession(ctx, nil)
}

func (s *rabbitServer) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	session, err := s.session(ctx)
	if err != nil {
		return err
	}
	receiver, err := session.NewReceiver(ctx, "/queues/"+topic, &goamqp.ReceiverOptions{Credit: maxUnconfirmed})
	if err != nil {
		return err
	}
	go func() {
		for m, err := receiver.Receive(ctx, nil); err == nil; m, err = receiver.Receive(ctx, nil) {
			handle(m.GetData())
			_ = receiver.AcceptMessage(ctx, m) // the next Receive fails too
		}
	}()
	return nil
}

func (s *rabbitServer) Produce(ctx context.Context, topic string) (Producer, error) {
	session, err := s.session(ctx)
	if err != nil {
		return nil, err
	}
	sender, err := session.NewSender(ctx, "/exchanges/"+topic, nil)
	return windowed(func(ctx context.Context, body []byte) (confirmation, error) {
		receipt, err := sender.SendWithReceipt(ctx, &goamqp.Message{Header: &goamqp.MessageHeader{Durable: true, Priority: 4}, Data: [][]byte{body}}, nil)
		return func(ctx context.Context) error {
			state, err := receipt.Wait(ctx)
			if _, accepted := state.(*goamqp.StateAccepted); err == nil && !accepted {
				return fmt.Errorf("the broker answered %v", state)
			}
			return err
		}, err
	}), err
}
