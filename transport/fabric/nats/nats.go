// Package nats is the fabric's driver for NATS JetStream.
//
// The topic nats://HOST:PORT/NAME is the stream NAME. A reader takes all of it, and a
// writer publishes to NAME.from.PUBLISHER. Nothing rests on the server's window
// for duplicates, nor on a consumer's acks.
package nats

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/slow"
)

const (
	// answerTimeout is how long the server may take to answer. A cluster gives no answer during an election.
	answerTimeout = 3 * time.Second

	maxBatch     = 1000 // the server's default limit on an atomic batch
	maxNameBytes = 100
)

// Driver returns the driver for nats:// URLs.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "nats", Params: []string{"replicas", "keep-hours", "batch", "creds"}, Open: open}
}

type broker struct {
	address                    fabric.Address
	replicas, keepHours, batch int

	// What its writers have learnt.
	timeout  slow.Timeout
	halvings atomic.Int32 // of batch, since the server's limit cannot be asked for
}

func open(address fabric.Address) (fabric.Broker, error) {
	if name := address.Topic; len(name) > maxNameBytes || strings.ContainsAny(name, `.*>/\ `) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, fmt.Errorf(`a stream's name has up to %d bytes, and no space or any of . * > / \`, maxNameBytes)
	}
	b := &broker{address: address, timeout: slow.Timeout{Base: answerTimeout}}
	var errs [3]error
	b.replicas, errs[0] = address.Number("replicas", 0, 1, 5)
	b.keepHours, errs[1] = address.Number("keep-hours", 7*24, 1, 1_000_000)
	b.batch, errs[2] = address.Number("batch", maxBatch, 1, 100*maxBatch)
	return b, errors.Join(errs[:]...)
}
