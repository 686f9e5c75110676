package replica

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
)

// restarted returns the situation of a node that led alone in epoch 3, from a record on, and has restarted at another.
func restarted(after, last uint64, peer Holdings) *situation {
	self := register.Member{Folder: "a", Incarnation: "a1"}
	history := History{{Epoch: 1, Leader: "b1"}, {Epoch: 3, Leader: "a1", After: after}}
	peer.Cluster = "cluster"
	peer.Origin = "origin"
	return &situation{
		config: &Config{HasPeer: true}, now: time.Minute, blank: last == 0,
		folder:   &Folder{ID: "a", Runs: []Run{{"a1", 3}}},
		register: register.Value{Cluster: "cluster", Origin: "origin", Epoch: 3, Primary: self},
		mine:     Holdings{Cluster: "cluster", Last: journal.Position{Epoch: 3, Seq: last}, Reached: last, Released: last, History: history},
		peer:     &peer, peerAnswers: true, expectsLeader: peer.Leads,
	}
}

func TestAFounderThatLostItsUnsyncedFirstRecordsStillLeads(t *testing.T) {
	joiner := Holdings{Epoch: 3, Last: journal.Position{Epoch: 3, Seq: 6}, Reached: 6}
	if wait := restarted(0, 0, joiner).obstacle(); wait != (Wait{}) {
		t.Errorf("it waits for %+v", wait)
	}
}

func TestOnlyTheLeaderOfTheCurrentEpochIsReportedToLackRecords(t *testing.T) {
	for epoch, want := range map[uint64]advice{2: noAdvice, 3: chooseHistory} {
		leader := Holdings{Epoch: epoch, Leads: true, Last: journal.Position{Epoch: 2, Seq: 5}, Reached: 5, History: History{{Epoch: 1, Leader: "b1"}}}
		if wait := restarted(5, 9, leader).obstacle(); wait.advice != want {
			t.Errorf("with a leader in epoch %d, it waits for %+v", epoch, wait)
		}
	}
}
