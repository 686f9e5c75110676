// Package nsq is the fabric's driver for NSQ: see docs/nsq.md.
//
// NSQ keeps no order, so a reader cannot tell a repeat from a message that was
// overtaken. Every message therefore arrives at least once, in any order.
package nsq

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/slow"
)

const (
	// These are nsqd's own defaults.
	defaultMaxBytes = 1 << 20
	defaultWindow   = 2500

	maxBodyBytes = 4 * transport.MaxMessageBytes // as JSON
	maxWindow    = 1 << 16
	maxHosts     = 256
	nameRule     = "1 to 64 of a-z, A-Z, 0-9, ., - and _"
)

// Driver returns the driver for nsq://.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "nsq", Params: []string{"lookupd", "channel", "window", "timeout-ms", "flush-ms", "max-bytes"}, Open: open}
}

type broker struct {
	fabric.Address
	lookupd  bool // the hosts are nsqlookupd's
	window   int
	maxBytes int
	timeout  time.Duration // after which nsqd gives a silent reader's messages to another
	flush    time.Duration // for which nsqd may buffer them; zero for not at all

	// What nsqd has named as its --max-body-size and --max-msg-size when it refused a command; zero until then.
	learntCommandBytes, learntMessageBytes atomic.Int64
	confirmTimeout                         slow.Timeout
}

func open(address fabric.Address) (fabric.Broker, error) {
	lookupd := cmp.Or(address.Params["lookupd"], "false")
	channel, named := address.Params["channel"]
	switch {
	case !gonsq.IsValidTopicName(address.Topic):
		return nil, errors.New("a topic's name is " + nameRule)
	case named && !gonsq.IsValidChannelName(channel):
		return nil, errors.New("a channel's name is " + nameRule)
	case lookupd != "true" && lookupd != "false":
		return nil, errors.New("lookupd must be true or false")
	case address.User != "":
		return nil, errors.New("NSQ has no users; give its secret as nsq://:SECRET@HOST:PORT/TOPIC")
	case len(address.Hosts) > maxHosts:
		return nil, fmt.Errorf("the URL has over %d hosts", maxHosts)
	}
	window, badWindow := address.Number("window", defaultWindow, 1, maxWindow)
	maxBytes, badMaxBytes := address.Number("max-bytes", defaultMaxBytes, 1, maxBodyBytes)
	timeout, badTimeout := address.Number("timeout-ms", 10_000, 1000, 900_000)
	flush, badFlush := address.Number("flush-ms", 0, 0, 30_000)
	return &broker{
		Address: address, lookupd: lookupd == "true", window: window, maxBytes: maxBytes,
		timeout: time.Duration(timeout) * time.Millisecond, flush: time.Duration(flush) * time.Millisecond,
		confirmTimeout: slow.Timeout{Base: maxSilence},
	}, cmp.Or(badWindow, badMaxBytes, badTimeout, badFlush)
}
