// Package queues measures tandemq: as a work queue beside others, and as a log.
package queues

import (
	"context"
	"os/exec"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

// System is a work queue, with some durability.
type System struct {
	Name     string
	MaxPairs int // of connections; zero is no limit

	// Find returns an error if it is not installed.
	Find  func() error
	start func(context.Context, *site) (broker, error)
}

// site is where a system runs.
type site struct {
	group        *launch.Group
	dir, tandemq string
}

// broker makes connections, each of which lasts until its context ends.
type broker interface {
	// produce returns a function that sends a message, and waits until that is confirmed.
	produce(ctx context.Context, queue string) (send func(body []byte) error, err error)
	// consume returns one that waits for a message at a time, and deletes each once it is handled.
	consume(ctx context.Context, queue string, handle func(body []byte)) (run func() error, err error)
}

// Systems returns first those that confirm a message once it is fsynced.
func Systems() []System {
	always := func() error { return nil }
	return []System{
		{Name: "kestrel", Find: always, start: onTandemq(false, (*server).asKestrel)},
		{Name: "sqs", Find: always, start: onTandemq(false, (*server).asSQS)},
		{Name: "beanstalkd-fsync", Find: findBeanstalkd, start: startBeanstalkd("-f0")},
		{Name: "rabbitmq-quorum", Find: fabrics.FindRabbit, start: startRabbit("quorum")},
		{Name: "celery-sqs", MaxPairs: 100, Find: findCelery, start: startCeleryOnSQS},
		{Name: "celery-rabbitmq", MaxPairs: 100, Find: findCelery, start: startCeleryOnRabbit},
		{Name: "kestrel-pair", Find: always, start: onTandemq(true, (*server).asKestrel)},
		{Name: "sqs-pair", Find: always, start: onTandemq(true, (*server).asSQS)},
		{Name: "beanstalkd", Find: findBeanstalkd, start: startBeanstalkd("-f100")},
		{Name: "rabbitmq-classic", Find: fabrics.FindRabbit, start: startRabbit("classic")},
	}
}

func findBeanstalkd() error {
	_, err := exec.LookPath("beanstalkd")
	return err
}
