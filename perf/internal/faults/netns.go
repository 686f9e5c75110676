package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Hosts is the prefix of four network namespaces: the clients', which has the
// bridge, the two nodes' and the witness's. None is joined to the machine's own network.
type Hosts string

// The hosts, by the last byte of their addresses.
const (
	clientHost = 1 + iota
	firstNodeHost
	secondNodeHost
	witnessHost

	nodePort    = 7401
	adminPort   = 7411
	witnessPort = 7390
)

func ip(host int) string { return fmt.Sprint("10.77.0.", host) }

func (h Hosts) name(host int) string { return fmt.Sprint(h, "-", host) }

// on returns a command that runs on a host.
func (h Hosts) on(host int, command ...string) []string {
	return append([]string{"ip", "netns", "exec", h.name(host)}, command...)
}

func execute(ctx context.Context, input string, command ...string) error {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stdin = strings.NewReader(input)
	if output, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, output)
	}
	return nil
}

// CanPartition returns why namespaces cannot be made here, if they cannot.
func CanPartition() error {
	_, noIP := exec.LookPath("ip")
	_, noNft := exec.LookPath("nft")
	if os.Geteuid() != 0 || noIP != nil || noNft != nil {
		return errors.New("partitions need Linux, root, iproute2 and nftables")
	}
	return nil
}

// InNamespaces makes the hosts, runs a command on the clients' with their
// prefix as its last argument, and removes them. It needs what CanPartition checks.
func InNamespaces(ctx context.Context, command ...string) (err error) {
	h := Hosts(fmt.Sprint("tandem", os.Getpid()))
	for host := clientHost; host <= witnessHost; host++ {
		if err := execute(ctx, "", "ip", "netns", "add", h.name(host)); err != nil {
			return err
		}
		defer func() {
			err = errors.Join(err, execute(context.WithoutCancel(ctx), "", "ip", "netns", "delete", h.name(host)))
		}()
		if err := h.connect(ctx, host); err != nil {
			return err
		}
	}
	command = h.on(clientHost, append(command, string(h))...)
	inside := exec.CommandContext(ctx, command[0], command[1:]...)
	inside.Stdout, inside.Stderr, inside.Cancel = os.Stdout, os.Stderr, func() error { return inside.Process.Signal(os.Interrupt) }
	return inside.Run()
}

func (h Hosts) connect(ctx context.Context, host int) error {
	atBridge := "link add lan type bridge\n"
	if host != clientHost {
		atBridge = fmt.Sprintf("link add port%d type veth peer name lan netns %s\nlink set port%[1]d master lan up\n", host, h.name(host))
	}
	if err := execute(ctx, atBridge, "ip", "-n", h.name(clientHost), "-batch", "-"); err != nil {
		return err
	}
	return execute(ctx, fmt.Sprintf("address add %s/24 dev lan\nlink set lan up\nlink set lo up\n", ip(host)), "ip", "-n", h.name(host), "-batch", "-")
}

// deafen makes a host silently drop all that some others send it, except to its admin endpoint.
func (h Hosts) deafen(ctx context.Context, host int, to ...int) error {
	rules := fmt.Sprintf("table inet faults {\nchain input {\ntype filter hook input priority 0\ntcp dport %d accept\ntcp sport %[1]d accept\n", adminPort)
	for _, other := range to {
		rules += "ip saddr " + ip(other) + " drop\n"
	}
	return execute(ctx, rules+"}\n}\n", h.on(host, "nft", "-f", "-")...)
}

func (h Hosts) heal(ctx context.Context) (err error) {
	for host := clientHost; host <= witnessHost; host++ {
		err = errors.Join(err, execute(ctx, "", h.on(host, "nft", "flush", "ruleset")...))
	}
	return err
}
