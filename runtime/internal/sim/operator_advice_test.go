package sim

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var forceFlag = regexp.MustCompile(`--force-lead=(\d+) leads`)

// followAdvice does what a node's last words say, as they are written.
func (o *operated) followAdvice(m *machine) {
	if m.exited != nil {
		o.dealWithExit(m)
		return
	}
	peer, status := o.other(m), m.status()
	advice := status.WaitsFor + status.PeerTrouble + status.WitnessTrouble
	says := func(text string) bool { return strings.Contains(advice, text) }
	o.tracef("operator: reads of %s: %s", m.name, advice)
	if advice != "" {
		o.audit.read = append(o.audit.read, advice)
	}
	switch flag := forceFlag.FindStringSubmatch(advice); {
	case m.node == nil:
		m.start()
	case flag != nil && (peer.node == nil || !says("does not answer")):
		o.force(m, flag[1])
	case says("Start the peer. Only if") && peer.node == nil && o.chance(0.2):
		o.audit.enterBlindSpot("the operator gave --bootstrap to a pair that has had data")
		m.config.Bootstrap = true
		o.restart(m)
	case says("stop this node, move its folder") && o.chance(0.5), says("the peer leads too"):
		o.startEmpty(m)
	case says("stop the peer, and the log of this node"):
		o.takeOverFrom(peer)
	case says("restart both nodes"):
		o.shutDownBoth()
		o.startInAnyOrder()
	case says("restart the peer"):
		o.restart(peer)
	case says("remove the register"), says("remove that register") && peer.node != nil:
		o.wipeWitness()
	case says("Neither can lead"):
		o.startEmpty(m)
		o.startEmpty(peer)
	}
}

func (o *operated) dealWithExit(m *machine) {
	text := m.exited.Error()
	o.tracef("operator: reads of %s: %s", m.name, text)
	switch {
	case strings.Contains(text, "start without it"):
		m.config.Force = 0
	case strings.Contains(text, "remove that register") && !o.other(m).leads():
		o.wipeWitness()
	case strings.Contains(text, "belongs to another cluster"):
		o.audit.enterBlindSpot("the operator has given up a folder")
		o.shelve(m)
	case !strings.Contains(text, "copy"):
		o.failf("%s has ended for good, with no advice: %s", m.name, text)
	}
	m.start()
}

func (o *operated) restart(m *machine) {
	o.shutDown(m)
	m.start()
}

// force leaves the flag in place afterwards, as it may be in a service file.
func (o *operated) force(m *machine, epoch string) {
	o.tracef("operator: forces %s", m.name)
	m.config.Force, _ = strconv.ParseUint(epoch, 10, 64) // it is all digits
	o.restart(m)
}

func (o *operated) startEmpty(m *machine) {
	o.tracef("operator: moves the folder of %s away", m.name)
	o.shutDown(m)
	o.shelve(m)
	o.audit.enterBlindSpot("the operator has given up a folder")
	m.start()
}

// takeOverFrom stops a leader, so that its peer can be forced.
func (o *operated) takeOverFrom(leader *machine) {
	o.shutDown(leader)
	o.runFor(time.Second)
	o.followAdvice(o.other(leader))
	o.runFor(time.Second)
	leader.start()
}
