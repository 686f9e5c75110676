package node

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/transport/frame"
)

// confirm prepares the answer to a hello, in the batch under way. The answer
// waits for that batch's record to be stable, which proves that this node
// still leads, and so that what it knows of the client is the truth.
func (n *Node) confirm(s *session) {
	s.channel = n.engine.Channel(s.hello.Channel) // the engine may be new since the hello came
	if !n.fitsPin(s.hello.Cluster) {
		s.refuse(false, otherCluster)
		return
	}
	wait, refusal := n.checkPlace(&s.hello)
	if wait {
		return
	} else if s.unwelcome = refusal; refusal == nil {
		s.unwelcome = n.prepareWelcome(s)
	}
	if s.unwelcome == nil && !n.displaceRival(s) {
		return
	} else if s.unwelcome == nil && s.group != nil {
		s.group.Join(s.hello.Member)
	}
	n.engine.WantRecord()
	s.phase, s.welcomeRecord = confirming, n.engine.Last().Seq+1
}

func (n *Node) prepareWelcome(s *session) (err error) {
	s.welcome = frame.Welcome{Cluster: n.replica.Register().Cluster, Place: n.engine.Place()}
	if s.welcome.Term, err = n.termFor(&s.hello); err != nil {
		return err
	}
	switch s.hello.Mode {
	case frame.Subscribe, frame.Watch:
		return n.prepareReader(s)
	case frame.Send:
		s.source = s.hello.Name + "/" + s.hello.Channel
		err = n.engine.Claim(s.source, s.hello, n.connectedSources)
		s.welcome.Mark, s.welcome.Highest = n.engine.Mark(s.source), n.engine.Highest(s.source)
	case frame.Manage:
		return nil
	}
	s.welcome.Routing = s.channel.Routing.Encode()
	return err
}

func (n *Node) prepareReader(s *session) (err error) {
	s.welcome.Mark, s.cursor.After = s.channel.Outbox.Last(), s.hello.After
	if after := s.hello.After; after.Epoch >= n.replica.Epoch() && after.After(s.welcome.Mark) {
		return fmt.Errorf("channel %s has never reached position %v; is that from another cluster?", s.channel.Name, after)
	}
	if s.wanted, err = n.chooser(s); err == nil && s.hello.Mode == frame.Subscribe {
		s.group, err = s.channel.Group(s.hello.Group)
	}
	return err
}

func (n *Node) connectedSources() map[string]bool {
	connected := map[string]bool{}
	for _, s := range n.sessions {
		connected[s.source] = true
	}
	return connected
}

func (s *session) answerHello() {
	if s.unwelcome != nil {
		refusal := &frame.Refusal{Final: true, Reason: s.unwelcome.Error()}
		errors.As(s.unwelcome, &refusal)
		s.out = refusal.AppendTo(s.out)
		s.close()
		return
	}
	s.out = s.welcome.AppendTo(s.out)
	switch s.hello.Mode {
	case frame.Send:
		s.phase, s.frames.Limit, s.cramped = inbound, frame.MaxBytes, true
	case frame.Subscribe, frame.Watch:
		s.phase = outbound
	default:
		s.phase, s.frames.Limit, s.cramped = calling, frame.MaxBytes, true
	}
}

// displaceRival ends the session whose place s takes. It reports false if that
// one has the better claim.
func (n *Node) displaceRival(s *session) bool {
	if s.hello.Mode != frame.Send && s.hello.Mode != frame.Subscribe {
		n.closeAbandoned(s)
		return true
	}
	for _, rival := range n.sessions {
		active := rival.phase == confirming && rival.unwelcome == nil || rival.phase == outbound || rival.phase == inbound && rival.upstream == nil
		if !active || rival.channel != s.channel || rival.hello.Mode != s.hello.Mode {
			continue
		} else if s.hello.Mode == frame.Subscribe && !meetsInGroup(s, rival) {
			if s.phase == closed {
				return false
			}
			continue
		}
		if same := rival.hello.Instance == s.hello.Instance; rival.hello.Name == s.hello.Name && (same || !s.hello.Again) {
			rival.refuse(!same, fmt.Sprintf("another client has taken the name %q", s.hello.Name))
		} else if s.hello.Mode == frame.Subscribe {
			s.refuse(false, fmt.Sprintf("channel %s %s %q", s.channel.Name, beingRead, rival.hello.Name))
			return false
		}
	}
	return true
}

// closeAbandoned ends a client's earlier connection. A request still waiting
// there could otherwise run after its copy had been refused.
func (n *Node) closeAbandoned(s *session) {
	for _, old := range n.sessions {
		if old.phase == calling && old.hello.Name == s.hello.Name && old.hello.Instance == s.hello.Instance {
			old.close()
		}
	}
}
