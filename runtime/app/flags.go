package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport"
)

const (
	defaultListen = "127.0.0.1:7400"
	filePrefix    = "file:"
	minTimeout    = 100 * time.Millisecond
	maxTimeout    = time.Minute
)

const usage = `Runs one node of the app. Alone:

  --data DIR

As a pair on one host:

  --data data/a --listen :7401 --peer :7402
  --data data/b --listen :7402 --peer :7401

Flags:
`

type settings struct {
	data, listen, peer, witness, admin, http, pair string

	subscribe []string
	sync      bool
	force     uint64
	timeout   time.Duration
	log       logging.Flags
}

func parseFlags(args []string, stderr io.Writer) (s settings, err error) {
	flags := pflag.NewFlagSet("node", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.Usage = func() { fmt.Fprint(stderr, usage, flags.FlagUsagesWrapped(100)) }
	flags.StringVar(&s.data, "data", "", "this node's own folder `DIR`, made if it is missing")
	flags.StringVar(&s.listen, "listen", defaultListen, "`ADDR` for clients and the peer; :PORT means loopback")
	flags.StringVar(&s.peer, "peer", "", "the other node's --listen `ADDR`")
	flags.StringVar(&s.witness, "witness", "", "`ADDR` of \"tandem witness\", or file:DIR for a pair on one host (default: a folder called witness, beside --data)")
	flags.StringVar(&s.admin, "admin", "", "`ADDR` for status, switchover, snapshots and dead letters over HTTP")
	flags.StringVar(&s.http, "http", "", "`ADDR` for sending messages and reading channels as JSON over HTTP")
	flags.StringVar(&s.pair, "pair", "", "the pair's `NAME` at the witness (default: the model's)")
	flags.StringArrayVar(&s.subscribe, "subscribe", nil, "handle another app's channel, given as `CHANNEL=ADDR,ADDR`; may be repeated")
	flags.BoolVar(&s.sync, "sync", false, "ack only what both nodes have fsynced")
	flags.DurationVar(&s.timeout, "timeout", 500*time.Millisecond, "silence after which the peer is given up")
	flags.Uint64Var(&s.force, "force-lead", 0, "lead without the peer, which must be stopped; a waiting node logs the `EPOCH` to give, and what may be lost")
	s.log.AddTo(flags)
	switch err := flags.Parse(args); {
	case err != nil:
		return s, fmt.Errorf("%w; see --help", err)
	case flags.NArg() > 0:
		return s, fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	case s.data == "":
		return s, errors.New("--data DIR is required; see --help")
	case s.timeout < minTimeout || s.timeout > maxTimeout:
		return s, fmt.Errorf("--timeout must be from %v to %v", minTimeout, maxTimeout)
	}
	return s, s.resolvePair()
}

func (s *settings) resolvePair() (err error) {
	if s.peer == "" {
		if s.witness != "" {
			return errors.New("--witness needs --peer")
		}
		return nil
	}
	if s.peer, err = parseAddress(s.peer); err != nil {
		return fmt.Errorf("--peer: %w", err)
	}
	switch {
	case s.witness == "" && !isLoopback(s.peer):
		return errors.New(`a peer on another host needs --witness, the address of "tandem witness" on a third`)
	case s.witness == "":
		data, err := filepath.Abs(s.data)
		s.witness = filePrefix + filepath.Join(filepath.Dir(data), "witness")
		return err
	case s.witness == filePrefix:
		return errors.New("--witness: file: must be followed by a folder")
	case !strings.HasPrefix(s.witness, filePrefix):
		if s.witness, err = parseAddress(s.witness); err != nil {
			return fmt.Errorf("--witness: %w, or file:DIR", err)
		}
	}
	return nil
}

func parseAddress(address string) (string, error) {
	_, port, err := net.SplitHostPort(address)
	if number, _ := strconv.ParseUint(port, 10, 32); err != nil || number == 0 || number > 65535 {
		return "", fmt.Errorf("%q is not HOST:PORT", address)
	}
	return transport.WithHost(address), nil
}

func isLoopback(address string) bool {
	hostName, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(hostName)
	return hostName == "localhost" || ip.IsLoopback()
}

func (s *settings) config(bind func() glue.Binding, stderr io.Writer) (host.Config, error) {
	config := host.Config{FS: vfs.OS{}, Config: node.Config{
		Bind: bind, Dir: s.data, Peer: s.peer, Sync: s.sync, Force: s.force,
		Limits: node.Limits{Timeout: s.timeout}, Log: s.log.New(stderr),
	}}
	for _, subscription := range s.subscribe {
		channel, addresses, found := strings.Cut(subscription, "=")
		if !found {
			return config, fmt.Errorf("--subscribe: %q is not CHANNEL=ADDR,ADDR", subscription)
		}
		upstream := node.Upstream{Channel: channel}
		for address := range strings.SplitSeq(addresses, ",") {
			address, err := parseAddress(strings.TrimSpace(address))
			if err != nil {
				return config, fmt.Errorf("--subscribe: %w", err)
			}
			upstream.Addresses = append(upstream.Addresses, address)
		}
		config.Upstreams = append(config.Upstreams, upstream)
	}
	if s.peer == "" {
		return config, nil
	}
	schema, err := model.Decode(bind().State.Schema)
	if err != nil {
		return config, err
	}
	name := cmp.Or(s.pair, schema.Name)
	if err := register.CheckName(name); err != nil {
		return config, fmt.Errorf("--pair: %w", err)
	}
	if dir, isFile := strings.CutPrefix(s.witness, filePrefix); isFile {
		config.Witness = register.NewFile(dir, name)
	} else {
		config.Witness = register.NewRemote(s.witness, name)
	}
	return config, nil
}
