package system

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/brokers"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/printer"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric/nats/embedded"
)

const brokerTimeout = 30 * time.Second

// topics are the URLs through which fixes and alerts go. They are empty for direct TCP.
type topics struct {
	fixes, alerts string
	server        *embedded.Server // nil unless it is ours
}

func (s *System) openFabric(ctx context.Context) (err error) {
	switch t := &s.topics; s.config.Fabric {
	case "", "tcp":
	case "nats":
		if t.server, err = embedded.Start(ctx, filepath.Join(s.config.Dir, "nats"), ":0"); err == nil {
			t.fixes, t.alerts = t.server.URL("fixes"), t.server.URL("alerts")
		}
	default:
		err = t.nameAt(s.config.Fabric)
	}
	if err != nil {
		return fmt.Errorf("--fabric: %w", err)
	}
	return nil
}

// nameAt makes up new topics, since an earlier run's fixes would be read from the old.
func (t *topics) nameAt(broker string) error {
	scheme, rest, isURL := strings.Cut(broker, "://")
	if !isURL {
		return errors.New("give tcp, nats, or a broker's URL such as kafka://localhost:9092")
	}
	base, query, _ := strings.Cut(rest, "?")
	if !strings.Contains(strings.TrimSuffix(base, "/"), "/") {
		base = strings.TrimSuffix(base, "/") + "/geofence"
	}
	base += "-" + strings.ToLower(rand.Text()[:8])
	topic := func(name string) string {
		return scheme + "://" + base + "-" + name + (&url.URL{RawQuery: query}).String()
	}
	t.fixes, t.alerts = topic("fixes"), topic("alerts")
	_, err := brokers.Channel(t.fixes, fleet.Fixes.Name())
	return err
}

// awaitReaders waits until each shard and the printer has a place at the broker.
// A queue keeps nothing for a reader that has never run.
func (s *System) awaitReaders(ctx context.Context) error {
	if s.topics.alerts == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	alerts, err := printer.Source{Topic: s.topics.alerts, Options: client.Options{Logger: s.log}}.Subscribe(ctx)
	if err != nil {
		return err
	} else if err := alerts.Close(); err != nil {
		return err
	}
	for _, node := range s.Processor {
		if err := node.Await(ctx, func(s admin.Status) bool {
			return s.Role == admin.Backup || s.Connections.Senders > 0 || s.Shard >= s.Shards
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *topics) processorFlags() []string {
	if t.fixes == "" {
		return nil
	}
	return []string{"--consume=fixes=" + t.fixes, "--publish=alerts=" + t.alerts}
}

func (t *topics) close() {
	if t.server != nil {
		t.server.Close()
	}
}
