// Package kafka is the fabric's driver for Kafka.
//
// The topic kafka://HOST:PORT/NAME is read in full, without joining a consumer group, and only
// what is committed. It is written in transactions, under the id tandem.NAME.PUBLISHER.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/slow"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	answerTimeout = 10 * time.Second
	dialTimeout   = 5 * time.Second
	maxPartitions = 1024
	noLeader      = -1
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// Driver returns the driver for kafka:// URLs.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "kafka", Params: []string{"partitions", "sasl"}, Keyed: true, Open: open}
}

type broker struct {
	topic      string
	partitions int // how many to give the topic if it must be made; zero for never making it
	options    []kgo.Opt

	// What its writers have learnt.
	timeout    slow.Timeout
	batchBytes atomic.Int64 // the most to put in a transaction, if the topic's limit may not be read
}

func open(address fabric.Address) (_ fabric.Broker, err error) {
	if !topicName.MatchString(address.Topic) {
		return nil, errors.New("a topic's name has up to 249 of a-z, A-Z, 0-9, ., - and _")
	}
	b := &broker{topic: address.Topic, timeout: slow.Timeout{Base: answerTimeout}, options: []kgo.Opt{
		kgo.SeedBrokers(address.Hosts...), kgo.ClientID("tandem"), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(100 * time.Millisecond), kgo.Dialer(dialer(address)),
		kgo.RetryBackoffFn(func(tries int) time.Duration {
			return pace.Jitter(min(time.Duration(tries)*20*time.Millisecond, time.Second))
		}),
	}}
	if b.partitions, err = address.Number("partitions", 0, 1, maxPartitions); err != nil {
		return nil, err
	}
	b.batchBytes.Store(defaultBatchBytes)
	mechanism, err := mechanismFor(address)
	if address.User != "" {
		b.options = append(b.options, kgo.SASL(mechanism))
	}
	return b, err
}

// dialer gives the client connections on which a fetch may take as long as its bytes keep coming.
func dialer(address fabric.Address) func(ctx context.Context, network, host string) (net.Conn, error) {
	return func(ctx context.Context, network, host string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		conn, err := new(net.Dialer).DialContext(ctx, network, host)
		if err != nil {
			return nil, err
		}
		return secure.Credentials{TLS: address.TLS}.Encrypt(ctx, &slow.Conn{Conn: conn}, host)
	}
}

func mechanismFor(a fabric.Address) (sasl.Mechanism, error) {
	switch a.Params["sasl"] {
	case "", "plain":
		return plain.Auth{User: a.User, Pass: a.Password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: a.User, Pass: a.Password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: a.User, Pass: a.Password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("sasl must be plain, scram-sha-256 or scram-sha-512")
}

func (b *broker) connect(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, b.options...)...)
}

// layout describes a topic. Its id and its count of partitions must stay the same while it is in use.
type layout struct {
	id      kadm.TopicID // zero before Kafka 2.8
	leaders []int32      // by partition
}

// describe makes the topic if it is missing, and the URL says how.
func (b *broker) describe(ctx context.Context, client *kgo.Client) (layout, error) {
	found, err := b.lookUp(ctx, client)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return found, err
	} else if b.partitions == 0 {
		return found, fmt.Errorf("there is no topic %s; with partitions=N in the URL it would be made", b.topic)
	}
	const defaultReplicas = -1
	_, err = kadm.NewClient(client).CreateTopic(ctx, int32(b.partitions), defaultReplicas, nil, b.topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return found, b.denied(err, "Create", "")
	}
	return b.lookUp(ctx, client)
}

// lookUp sends its own metadata request, since kadm would answer from a cache.
func (b *broker) lookUp(ctx context.Context, client *kgo.Client) (layout, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &b.topic}}
	answer, err := request.RequestWith(ctx, client)
	if err != nil || len(answer.Topics) != 1 {
		return layout{}, cmp.Or(err, errors.New("the broker did not describe the topic"))
	}
	topic := answer.Topics[0]
	err = kerr.ErrorForCode(topic.ErrorCode)
	if err == nil && (len(topic.Partitions) == 0 || len(topic.Partitions) > maxPartitions) {
		err = fmt.Errorf("the topic has %d partitions, and must have 1 to %d", len(topic.Partitions), maxPartitions)
	}
	if err != nil {
		return layout{}, b.denied(err, "Describe", "")
	}
	found := layout{topic.TopicID, slices.Repeat([]int32{noLeader}, len(topic.Partitions))}
	for _, p := range topic.Partitions {
		if p.Partition >= 0 && int(p.Partition) < len(found.leaders) && !errors.Is(kerr.ErrorForCode(p.ErrorCode), kerr.LeaderNotAvailable) {
			found.leaders[p.Partition] = p.Leader
		}
	}
	return found, nil
}
