package node

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/frame"
)

// confirm prepares the answer to a hello, in the batch under way. The answer
// waits for that batch's record to be stable, which proves that this node
// still leads, and so that what it knows of the client is the truth.
func (n *Node) confirm(s *session) {
	s.channel = n.engine.Channel(s.hello.Channel) // the engine may be new since the hello came
	s.welcome.Cluster, s.welcome.Place.Count = n.replica.Register().Cluster, 1
	switch s.hello.Mode {
	case frame.Subscribe, frame.Watch:
		s.welcome.Mark, s.cursor.After = s.channel.Outbox.Last(), s.hello.After
		if after := s.hello.After; after.Epoch >= n.replica.Epoch() && after.After(s.welcome.Mark) {
			s.unwelcome = fmt.Errorf("channel %s has never reached position %v; is that from another cluster?", s.channel.Name, after)
		}
	case frame.Send:
		s.source = s.hello.Name + "/" + s.hello.Channel
		s.unwelcome = n.engine.Claim(s.source, s.hello, n.connectedSources)
		s.welcome.Mark = n.engine.Mark(s.source)
	}
	if s.unwelcome != nil || n.displaceRival(s) {
		n.engine.WantRecord()
		s.phase, s.welcomeRecord = confirming, n.engine.Last().Seq+1
	}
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
		s.refuse(true, s.unwelcome.Error())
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
		}
		if same := rival.hello.Instance == s.hello.Instance; rival.hello.Name == s.hello.Name && (same || !s.hello.Again) {
			rival.refuse(!same, fmt.Sprintf("another client has taken the name %q", s.hello.Name))
		} else if s.hello.Mode == frame.Subscribe {
			s.refuse(false, fmt.Sprintf("channel %s is being read by %q", s.channel.Name, rival.hello.Name))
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
