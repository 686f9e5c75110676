package fabrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/fabric"
)

func newKafkaRig(t *testing.T, options ...kfake.Opt) (*rig, *kfake.Cluster, *kfakeServer) {
	t.Parallel()
	r := newRig(t, kafkaKind(), nil)
	cluster, server := r.startKfake(options...)
	r.pings = r.newTopic()
	r.pongs = r.newTopic()
	return r, cluster, server
}

func (r *rig) kafkaClient(server *kfakeServer, options ...kgo.Opt) *kgo.Client {
	client, err := server.connect(r.ctx, append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	r.must(err)
	return client
}

func (r *rig) topicID(server *kfakeServer) kadm.TopicID {
	topics, err := kadm.NewClient(r.kafkaClient(server)).ListTopics(r.ctx, r.pings.name)
	r.must(err)
	return topics[r.pings.name].ID
}

// Kafka's schema MetadataResponse.json gives a topic an id from version 10, which came with Kafka 2.8.
func TestKafkaATopicThatGainsAnIDIsNotReadAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, kafkaKind(), nil)
	addresses, err := r.group.Addresses(1)
	r.must(err)
	_, portText, _ := net.SplitHostPort(addresses[0])
	port, err := strconv.Atoi(portText)
	r.must(err)
	place := []kfake.Opt{kfake.Ports(port), kfake.DataDir(filepath.Join(r.dir, "kafka"))}
	old, server := r.startKfake(append(place, kfake.MaxVersions(kversion.V2_7_0()))...)
	r.pings = r.newTopic()
	before := r.topicID(server)
	r.startAlone("echo", r.consuming())
	r.appendPings(10, plainPing)
	r.expectRest()

	old.Close()
	_, server = r.startKfake(place...)
	if before != (kadm.TopicID{}) || r.topicID(server) == before {
		t.Fatalf("the id was %v, and is %v", before, r.topicID(server))
	}
	r.appendPings(1, plainPing)
	r.expectRest()
}

// Kafka's docs of offsets.retention.minutes: "For standalone consumers (using manual assignment), offsets will
// be expired after this retention period has elapsed since the time of last commit." Deleting the group does the same.
func TestKafkaAPublishersPositionOutlastsItsGroup(t *testing.T) {
	r, _, server := newKafkaRig(t)
	publish := func(name string, wantResumed uint64, count int) {
		p, err := r.channel(r.pings, "pings").Publish(r.ctx, fabric.Options{Name: name, Logger: r.logger()})
		r.must(err)
		if p.Resume() != wantResumed {
			t.Errorf("%s resumed after %d, want %d", name, p.Resume(), wantResumed)
		}
		r.publish(p, count)
		r.must(p.Close(r.ctx))
	}
	publish("gateway", 0, 30)
	publish("another", 0, 50)
	deleted, err := kadm.NewClient(r.kafkaClient(server)).DeleteGroup(r.ctx, "tandem."+r.pings.name+".gateway")
	r.must(errors.Join(err, deleted.Err))

	// A message of a transaction that was aborted does not count.
	aborting := r.kafkaClient(server, kgo.TransactionalID("aborting"))
	r.must(aborting.BeginTransaction())
	body := fmt.Sprintf(`{"tandem":1,"publisher":"gateway","position":"%d:99","type":"Ping","message":{}}`, uint64(1)<<62)
	r.must(aborting.ProduceSync(r.ctx, &kgo.Record{Topic: r.pings.name, Value: []byte(body)}).FirstErr())
	r.must(aborting.EndTransaction(r.ctx, kgo.TryAbort))

	publish("gateway", 30, 1)
	publish("gateway", 31, 1)
}

// Kafka's KafkaApis.scala, in handleTxnOffsetCommitRequest, wants Write on the transactional
// id and Read on the group, and then authorizes each topic.
func TestKafkaWorksWithTheDocumentedRightsAndNamesOneThatIsMissing(t *testing.T) {
	t.Parallel()
	allow := func(resource kmsg.ACLResourceType, prefix string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: prefix, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true}
	}
	rights := map[string]kfake.ACL{
		"Read on topic pings":                            allow(kmsg.ACLResourceTypeTopic, "pings", kmsg.ACLOperationRead),
		"Write on topic pings":                           allow(kmsg.ACLResourceTypeTopic, "pings", kmsg.ACLOperationWrite),
		"Read on group tandem.pings.gateway":             allow(kmsg.ACLResourceTypeGroup, "tandem.pings.", kmsg.ACLOperationRead),
		"Write on transactional id tandem.pings.gateway": allow(kmsg.ACLResourceTypeTransactionalId, "tandem.pings.", kmsg.ACLOperationWrite),
	}
	names := slices.Sorted(maps.Keys(rights))
	options := []kfake.Opt{kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "all", "secret", slices.Collect(maps.Values(rights))...)}
	for i, name := range names {
		others := maps.Clone(rights)
		delete(others, name)
		options = append(options, kfake.User("PLAIN", fmt.Sprint("u", i), "secret", slices.Collect(maps.Values(others))...))
	}
	r := newRig(t, kafkaKind(), nil)
	cluster, server := r.startKfake(options...)
	r.must(cluster.CreateTopic("pings", 2, map[string]string{"max.message.bytes": "4000"}))
	as := func(user string) topic {
		return topic{"pings", "kafka://" + user + ":secret@" + server.Address + "/pings"}
	}

	// Without DescribeConfigs, the topic's low limit is learnt from the broker's refusals.
	r.pings = as("all")
	r.startAlone("echo", r.consuming())
	s := r.dial()
	for range 100 {
		r.must(r.send(s, 1, echo.Ping{Padding: noise(500)}))
	}
	r.expectRest()
	err := errors.Join(r.send(s, 1, echo.Ping{Padding: noise(5000)}), s.Flush(r.ctx))
	if !errors.Is(err, fabric.ErrTooLarge) {
		t.Errorf("a message over the limit got %v", err)
	}

	for i, name := range names {
		err := r.passThrough(as(fmt.Sprint("u", i)))
		if !errors.Is(err, fabric.ErrDenied) || !strings.HasSuffix(err.Error(), name) {
			t.Errorf("without %s, got %v", name, err)
		}
	}
}

// Kafka's protocol gives a partition with no leader the error LEADER_NOT_AVAILABLE in a topic's
// metadata. Its docs of log compaction call a record with a key and a null payload a tombstone.
func TestKafkaReadsThePartitionsThatHaveLeadersAndPassesOverTombstones(t *testing.T) {
	r, cluster, server := newKafkaRig(t)
	client := r.kafkaClient(server)
	produce := func(partition int32, body []byte) {
		r.must(client.ProduceSync(r.ctx, &kgo.Record{Topic: r.pings.name, Partition: partition, Key: []byte("k"), Value: body}).FirstErr())
	}
	for partition := range int32(kafkaPartitions) {
		produce(partition, nil)
		produce(partition, plainPing(uint64(partition)))
	}
	leaderless := cluster.Fault(kfake.Fault{Topic: r.pings.name, Partitions: []int32{3}, Err: kerr.LeaderNotAvailable, Count: -1})
	r.startAlone("echo", r.consuming())
	r.sent.Store(3)
	r.expectRest()
	r.awaitLog("partition 3: it has no leader")
	leaderless.Remove()
	r.sent.Store(4)
	r.expectRest()
	r.awaitStatus(func(status admin.Status) bool { return status.Processed == 4 && status.DeadLetters == 0 })
}

// kafka-consumer-groups shows a partition's end less the group's committed offset as its lag.
func TestKafkaToolsSeeKeysAndAnAppsLag(t *testing.T) {
	r, _, server := newKafkaRig(t)
	n := r.startAlone("echo", r.bridged())
	r.appendPings(5, plainPing)
	consumer := r.kafkaClient(server, kgo.ConsumeTopics(r.pongs.name))
	var got []string
	for len(got) < 5 && r.ctx.Err() == nil {
		consumer.PollFetches(r.ctx).EachRecord(func(record *kgo.Record) { got = append(got, string(record.Key)) })
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"0", "1", "2", "3", "4"}) {
		t.Errorf("the keys are %q", got)
	}

	tool := kadm.NewClient(r.kafkaClient(server))
	awaitLag := func(want int64) {
		r.must(launch.Await(r.ctx, "the lag", func(ctx context.Context) error {
			groups, err := tool.ListGroups(ctx)
			if err != nil || len(groups) != 2 {
				return errors.Join(err, fmt.Errorf("the groups are %v", groups.Groups()))
			}
			return checkLags(ctx, tool, groups.Groups(), want)
		}))
	}
	awaitLag(0)
	r.must(n.Stop())
	r.appendPings(3, plainPing)
	awaitLag(3)
}

// checkLags wants a reader's group to have a lag, and a publisher's to have no offset.
func checkLags(ctx context.Context, tool *kadm.Client, groups []string, want int64) error {
	lags, err := tool.Lag(ctx, groups...)
	if err != nil {
		return err
	}
	for group, described := range lags {
		isReader := strings.HasSuffix(group, ".reader")
		if isReader && described.Lag.Total() != want {
			return fmt.Errorf("%s has a lag of %d, want %d", group, described.Lag.Total(), want)
		}
		for _, partition := range described.Lag.Sorted() {
			if isReader != (partition.Commit.At >= 0) {
				return fmt.Errorf("%s has the offset %d", group, partition.Commit.At)
			}
		}
	}
	return nil
}
