//go:build unix

package mqtt_test

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/testservers/mosquitto"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
)

func TestWhatAReaderAckedBeforeItClosedIsNotSentAgainByASlowBroker(t *testing.T) {
	const acked = 10
	launchtest.Need(t, mosquitto.Find())
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	broker, err := mosquitto.Start(ctx, group, dir, "allow_anonymous true")
	testkit.Must(t, err)
	topic, err := fabric.Parse("mqtt://"+broker.Address+"/news", mqtt.Driver())
	testkit.Must(t, err)
	reader, err := topic.NewReader(ctx, fabric.Reading{Consumer: "reader"})
	testkit.Must(t, err)
	testkit.Must(t, broker.Publish(ctx, "news", append(slices.Repeat([]string{"acked"}, acked), "unacked")))
	for count := 0; count <= acked; {
		records, err := reader.Read(ctx)
		testkit.Must(t, err)
		count += len(records)
	}

	testkit.Must(t, broker.Signal(syscall.SIGSTOP))
	time.AfterFunc(50*time.Millisecond, func() { _ = broker.Signal(syscall.SIGCONT) })
	testkit.Must(t, reader.Ack(acked))
	reader.Close()
	reader, err = topic.NewReader(ctx, fabric.Reading{Consumer: "reader"})
	testkit.Must(t, err)
	defer reader.Close()
	records, err := reader.Read(ctx)
	testkit.Must(t, err)
	if first := string(records[0].Body); first != "unacked" {
		t.Errorf("the next reader was sent %d messages, of which the first is %q", len(records), first)
	}
}
