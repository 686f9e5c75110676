package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

const operatorHost = "your own machine"

// lan is the hosts of the operations guide, as network namespaces. The
// operator's has the bridge. None is joined to the machine's own network.
type lan struct {
	t          *testing.T
	namespaces map[string]string
	dirs       map[string]string
}

func newLAN(t *testing.T) *lan {
	_, missing := exec.LookPath("ip")
	if _, noCurl := exec.LookPath("curl"); os.Geteuid() != 0 || missing != nil || noCurl != nil {
		missing = errors.New("three hosts need Linux, root, iproute2 and curl")
	}
	launchtest.Need(t, missing)
	l := &lan{t, map[string]string{}, map[string]string{}}
	for _, host := range []struct{ name, address string }{{operatorHost, "10.0.0.9"}, {"a", "10.0.0.1"}, {"b", "10.0.0.2"}, {"w", "10.0.0.3"}} {
		namespace := fmt.Sprintf("tandemguide%d-%s", os.Getpid(), host.address)
		l.ip("netns add %s", namespace)
		t.Cleanup(func() { l.ip("netns delete %s", namespace) })
		if l.namespaces[host.name], l.dirs[host.name] = namespace, t.TempDir(); host.name == operatorHost {
			l.ip("-n %s link add lan type bridge", namespace)
		} else {
			l.ip("-n %s link add to-%s up type veth peer name lan netns %s", l.namespaces[operatorHost], host.name, namespace)
			l.plugIn(host.name)
		}
		l.ip("-n %s address add %s/24 dev lan", namespace, host.address)
		l.ip("-n %s link set lan up", namespace)
		l.ip("-n %s link set lo up", namespace)
	}
	return l
}

func (l *lan) ip(format string, args ...any) {
	l.t.Helper()
	line := fmt.Sprintf(format, args...)
	if output, err := exec.CommandContext(context.WithoutCancel(l.t.Context()), "ip", strings.Fields(line)...).CombinedOutput(); err != nil {
		l.t.Fatalf("ip %s: %v: %s", line, err, output)
	}
}

func (l *lan) plugIn(host string) {
	l.ip("-n %s link set to-%s master lan", l.namespaces[operatorHost], host)
}

// cutOff drops a host's packets silently: its link stays up.
func (l *lan) cutOff(host string) {
	l.ip("-n %s link set to-%s nomaster", l.namespaces[operatorHost], host)
}

// on returns the arguments with which ip runs a script in a host's folder.
func (l *lan) on(host, script string) []string {
	return []string{"netns", "exec", l.namespaces[host], "sh", "-ec", fmt.Sprintf("cd '%s'\n%s", l.dirs[host], script)}
}

// run runs a script on the operator's machine.
func (l *lan) run(ctx context.Context, script string) ([]byte, error) {
	output, err := exec.CommandContext(ctx, "ip", l.on(operatorHost, script)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, output)
	}
	return output, err
}
