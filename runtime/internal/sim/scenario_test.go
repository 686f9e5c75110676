package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

const scenarioSeeds = 12

// scene is a pair that has been running for a while, under traffic.
type scene struct {
	*cluster
	primary, backup *machine
}

// play runs a script under several configurations. Unless the script returns
// false, the pair must then recover with nothing lost or repeated.
func play(t *testing.T, prepare func(*cluster), script func(scene) (recovers bool)) {
	t.Helper()
	for seed := range uint64(scenarioSeeds) {
		var trace strings.Builder
		c := newCluster(seed, &trace)
		c.setSync(false)
		if prepare != nil {
			prepare(c)
		}
		for _, m := range c.machines() {
			m.start()
		}
		c.startTraffic(30 * time.Millisecond)
		c.runFor(time.Second)
		c.await("pairing", c.paired)
		if c.failure == nil && script(scene{c, c.primary(), c.other(c.primary())}) {
			c.settle()
		}
		if c.failure != nil {
			t.Fatalf("seed %d: %v\n%s", seed, c.failure, trace.String()[max(0, trace.Len()-3000):])
		}
	}
}

func (c *cluster) setSync(sync bool) {
	c.sync, c.pair[0].config.Sync, c.pair[1].config.Sync = sync, sync, sync
}

func (c *cluster) expect(ok bool, what string) {
	if !ok {
		c.failf("expected %s", what)
	}
}

func (c *cluster) acked() (count uint64) {
	for _, s := range c.senders {
		count += s.acked
	}
	return count
}

func (c *cluster) expectService(want bool) {
	before := c.acked()
	c.runFor(2 * time.Second)
	c.expect(c.acked() > before == want, fmt.Sprint("service to be ", want))
}

func (c *cluster) expectWaiting(m *machine, reason string) {
	c.runFor(3 * time.Second)
	status := m.status()
	c.expect(status.Role == admin.Waiting && strings.Contains(status.WaitsFor, reason) && m.said(reason), fmt.Sprintf("%s to wait for %q, not %+v", m.name, reason, status))
}

func (c *cluster) expectRefusal(m *machine, reason string) {
	m.onFatal = func(error) {}
	m.start()
	c.runFor(2 * time.Second)
	c.expect(m.exited != nil && strings.Contains(m.exited.Error(), reason), fmt.Sprintf("%s to end with %q, not %v", m.name, reason, m.exited))
}

// quiesce stops the traffic, and waits until all of it is on both disks.
func (c *cluster) quiesce() {
	c.interval = 0
	c.await("quiet", c.checker.complete)
	c.runFor(2 * time.Second)
}

func hold(machines ...*machine) {
	for _, m := range machines {
		m.kill()
		m.held = true
	}
}

func TestABackupThatLostItsUnsyncedTailDoesNotLead(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.primary.pausedUntil = s.now + 4*time.Second
		s.backup.cutPower()
		s.backup.start()
		s.expectWaiting(s.backup, "did not stop cleanly")
		return true
	})
}

func TestInSyncModeEitherNodeLeadsAfterAPowerCut(t *testing.T) {
	play(t, func(c *cluster) { c.setSync(true) }, func(s scene) bool {
		s.cutAllPower(nil)
		s.primary.held = true
		s.backup.start()
		s.expectService(true)
		s.primary.start()
		return true
	})
}

func TestANodeThatStoppedCleanlyLeadsUnaided(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.stopWitness(2 * time.Second) // so that the register goes on naming both
		s.backup.held = true
		s.backup.ask(s.backup.node.Stop)
		s.await("the stop", func() bool { return s.backup.node == nil })
		hold(s.primary)
		s.backup.start()
		s.backup.kill() // a run that did nothing must not spoil the mark
		s.backup.start()
		s.await("the backup's lead", func() bool { return s.cluster.primary() == s.backup })
		s.primary.start()
		return true
	})
}

func TestAWipedNodeThatStartsFirstDoesNotLead(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.primary.pausedUntil = s.now + 4*time.Second
		s.backup.kill()
		s.backup.newDisk()
		s.backup.start()
		s.expectWaiting(s.backup, "this folder is empty")
		return true
	})
}

func TestNothingEscapesAPrimaryThatWasPaused(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.primary.pausedUntil = s.now + 3*time.Second
		s.runFor(time.Second)
		s.expect(s.cluster.primary() == s.backup, "the backup to lead within a second")
		s.expectService(true)
		return true
	})
}

func TestFailoverThereAndBackWithOutputPending(t *testing.T) {
	play(t, nil, func(s scene) bool {
		for _, o := range s.observers {
			o.stalledUntil = s.now + 3*time.Second
		}
		for _, m := range []*machine{s.primary, s.backup, s.primary} {
			s.order(s.senders[0], ledger.ActionPoison)
			s.runFor(s.about(time.Millisecond)) // some point between its receipt and its commit
			m.kill()
			s.await("pairing", s.paired)
		}
		return true
	})
}

func TestARetryAfterCompactionAndRestartIsStillADuplicate(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.settle()
		s.quiesce()
		hold(s.primary, s.backup)
		s.senders[0].acked, s.senders[0].forgetful = 0, true
		s.primary.start()
		s.backup.start()
		s.quiesce()
		s.expect(s.cluster.primary().status().Duplicates >= uint64(len(s.senders[0].orders)), "every order to be a duplicate")
		return true
	})
}

func TestAFullDiskGivesAnErrorAndNoFalseAck(t *testing.T) {
	play(t, nil, func(s scene) bool {
		hold(s.backup)
		s.expectService(true)
		s.primary.diskFullUntil = s.now + 4*time.Second
		s.primary.ask(func() { _ = s.primary.node.RequestSnapshot() })
		s.runFor(time.Second)
		s.expectService(false)
		s.expect(s.primary.said("no space left on device"), "a clear error")
		s.primary.cutPower()
		s.backup.start()
		return true
	})
}

func TestAHealthyPairNeedsNoWitnessAndNoSteadyClock(t *testing.T) {
	play(t, nil, func(s scene) bool {
		epoch := s.witness.value.Epoch
		s.stopWitness(5 * time.Second)
		s.primary.wallOffset, s.backup.wallOffset = time.Hour, -time.Hour
		s.expectService(true)
		for _, conn := range slices.Clone(s.backup.host.conns) {
			conn.reset()
		}
		s.primary.wallOffset = -time.Hour
		s.runFor(time.Second / 2)
		s.expectService(true)
		s.runFor(2 * time.Second)
		s.expect(s.witness.value.Epoch == epoch, "no failover")
		return true
	})
}

func TestAStallPushesBackInsteadOfPilingUp(t *testing.T) {
	small := func(c *cluster) {
		for _, m := range c.pair {
			m.config.Limits.BacklogBytes, m.config.Limits.OutboxMemoryBytes, m.config.Limits.RecordBytes = 8<<10, 4<<10, 300
			m.config.Limits.OutboxBytes = 1 << 20
		}
	}
	for name, stall := range map[string]func(scene, time.Duration){
		"disks":    func(s scene, until time.Duration) { s.primary.diskStallUntil, s.backup.diskStallUntil = until, until },
		"backup":   func(s scene, until time.Duration) { s.stopWitness(until - s.now); s.backup.pausedUntil = until },
		"consumer": func(s scene, until time.Duration) { s.observers[0].stalledUntil = until },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, small, func(s scene) bool {
				s.quiesce()
				before := s.primary.status().Processed
				stall(s, s.now+4*time.Second)
				for range 1500 {
					s.order(s.senders[0], ledger.ActionDeposit)
				}
				s.runFor(3900 * time.Millisecond)
				s.expect(s.primary.status().Processed-before < 1300, fmt.Sprint("intake to stop, not take ", s.primary.status().Processed-before))
				s.expect(name != "consumer" || s.primary.said("wait until its channel is read channel=entries"), "the channel to be named")
				return true
			})
		})
	}
}

func TestAPrimaryWhoseDiskStallsHandsOver(t *testing.T) {
	play(t, func(c *cluster) {
		for _, m := range c.pair {
			m.config.Limits.BacklogBytes, m.config.Limits.OutboxBytes = 8<<10, 1<<20
		}
	}, func(s scene) bool {
		s.primary.diskStallUntil = s.now + 8*time.Second
		s.runFor(5 * time.Second)
		s.expect(s.cluster.primary() == s.backup, "the backup to lead")
		s.expectService(true)
		return true
	})
}

func TestDiskUseFollowsTheStateAndNotItsAge(t *testing.T) {
	play(t, func(c *cluster) {
		c.accounts, c.pair[0].config.Limits.SnapshotBytes, c.pair[1].config.Limits.SnapshotBytes = 3, 4<<10, 4<<10
		c.pair[0].config.Limits.History.Bytes, c.pair[1].config.Limits.History.Bytes = 12<<10, 12<<10
	}, func(s scene) bool {
		s.runFor(15 * time.Second)
		s.quiesce()
		for _, m := range s.pair {
			used := 0
			for _, size := range m.disk.Files() {
				used += size
			}
			s.expect(used < 60<<10, fmt.Sprintf("%s to use little disk, not %d bytes after %d orders", m.name, used, s.acked()))
		}
		return true
	})
}

func (m *machine) flipBitIn(suffix string) (name string) {
	for file, size := range m.disk.Files() {
		if strings.HasSuffix(file, suffix) && size > 100 && (name == "" || file < name) {
			name = file
		}
	}
	m.disk.FlipBit(name, 90)
	return name
}

func TestDamageIsRepairedFromThePeerOrWaitsForIt(t *testing.T) {
	for _, suffix := range []string{".log", ".snap"} {
		play(t, func(c *cluster) { // so that the file that is damaged is one that is needed
			c.pair[0].config.Limits.History.Age, c.pair[1].config.Limits.History.Age = -1, -1
		}, func(s scene) bool {
			s.settle()
			s.order(s.senders[0], ledger.ActionDeposit)
			s.quiesce()
			s.primary.kill()
			file := s.primary.flipBitIn(suffix)
			s.await("the repair", s.paired)
			s.expect(s.primary.said(file+" is damaged at offset"), "the file and offset in the log")
			s.settle()

			hold(s.primary)
			s.order(s.senders[0], ledger.ActionDeposit)
			s.quiesce()
			hold(s.backup)
			file = s.backup.flipBitIn(suffix)
			s.backup.start()
			s.expectWaiting(s.backup, file+" is damaged at offset")
			return false
		})
	}
}

func TestReplicasThatDifferSaySo(t *testing.T) {
	states := map[string]*glue.State{}
	play(t, func(c *cluster) {
		for _, m := range c.pair {
			m.config.Bind = func() glue.Binding {
				binding := ledger.NewKeeper().Bind()
				states[m.name] = binding.State
				return binding
			}
		}
	}, func(s scene) bool {
		s.quiesce()
		var tx txn.Tx
		txn.Begin(&tx, states[s.backup.name], time.Time{})
		ledger.State((*app.Tx)(&tx)).SetCount(0)
		states[s.backup.name].Store.Commit()
		s.primary.ask(func() { _ = s.primary.node.RequestSnapshot() })
		s.runFor(2 * time.Second)
		s.expect(s.primary.said("state differs") && s.backup.said("differs from its primary") && s.primary.status().Mismatches == 1, "both to report it")
		return true
	})
}

func withModel(m *machine, from, to string) {
	m.config.Bind = func() glue.Binding {
		binding := ledger.NewKeeper().Bind()
		binding.State.Schema = strings.Replace(binding.State.Schema, from, to, 1)
		return binding
	}
}

func TestAnUpgradeWithALaggingBackupConvergesOrIsRefused(t *testing.T) {
	const field = `{"name":"balance","id":2,"type":{"kind":"int64"},"index":"plain"}`
	play(t, nil, func(s scene) bool {
		hold(s.backup)
		s.expectService(true)
		before := s.backup.disk.Files()
		maps.DeleteFunc(before, func(name string, _ int) bool { return strings.Contains(name, "spill") }) // scratch, cleared at every start
		withModel(s.backup, field, strings.Replace(field, "int64", "string", 1))
		s.expectRefusal(s.backup, "field Account.balance (id 2) was int64")
		s.expect(fmt.Sprint(before) == fmt.Sprint(s.backup.disk.Files()), fmt.Sprint("its data to be ", before, ", not ", s.backup.disk.Files()))

		for _, m := range []*machine{s.backup, s.primary} {
			withModel(m, field, field+`,{"name":"limit","id":9,"type":{"kind":"int64"}}`)
			m.held = true
			m.ask(func() { m.node.Stop() })
			s.await("the stop", func() bool { return m.node == nil })
			m.start()
			s.await("pairing", s.paired)
		}
		return true
	})
}

func TestForcedPromotion(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.quiesce()
		hold(s.primary, s.backup)
		s.primary.newDisk()
		s.backup.start()
		epoch := s.witness.value.Epoch
		s.expectWaiting(s.backup, fmt.Sprintf("--force-lead=%d leads from record", epoch))
		hold(s.backup)
		s.backup.config.Force = epoch + 1
		s.expectRefusal(s.backup, "is not an epoch that data has seen")
		s.backup.config.Force = epoch
		s.backup.start()
		s.primary.start()
		s.await("pairing", s.paired)
		s.expect(s.backup.said("leading by force"), "a warning")

		hold(s.primary, s.backup)
		s.backup.start() // with the flag left in place
		s.expectWaiting(s.backup, "did not stop cleanly")
		s.backup.logged = nil
		s.primary.start()
		s.await("pairing", s.paired)
		s.expect(!s.backup.said("leading by force"), "no second warning")
		return true
	})
}

func TestAMissingOlderOrForeignRegisterIsRefused(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.quiesce()
		hold(s.primary, s.backup)
		right := s.witness.value
		older, foreign, remade := right, right, right
		older.Epoch, foreign.Cluster, remade.Origin = 1, "other", "other"
		s.witness.value = foreign
		s.expectRefusal(s.backup, "it is for cluster other")
		for _, c := range []struct {
			value  register.Value
			reason string
		}{{older, "is older than"}, {remade, "made without this folder"}, {register.Value{}, "has no register"}} {
			hold(s.backup)
			s.witness.value = c.value
			s.backup.start()
			s.expectWaiting(s.backup, c.reason)
		}
		hold(s.backup)
		s.backup.config.Force = right.Epoch
		s.backup.start()
		s.await("a new register", func() bool { return s.cluster.primary() == s.backup })
		s.primary.start()
		return true
	})
}

func TestNodesOfDifferentPairsNeverMix(t *testing.T) {
	play(t, nil, func(s scene) bool {
		s.quiesce()
		hold(s.primary, s.backup)
		for _, m := range []*machine{s.primary, s.backup} {
			m.newDisk()
			m.witness = &witness{network: s.network}
		}
		for _, m := range s.network.hosts {
			m.dark = true // the clients belong to the old cluster
		}
		s.primary.start()
		s.runFor(2 * time.Second)
		s.backup.start()
		s.expectWaiting(s.backup, "the same --witness")
		s.expectWaiting(s.primary, "the same --witness")

		hold(s.primary, s.backup)
		s.cut(2*time.Second, route{"a", "b"}, route{"b", "a"})
		for _, m := range s.pair {
			m.config.Bootstrap = true
			m.start()
		}
		s.runFor(12 * time.Second)
		s.expect(s.primary.said("the peer leads too") && s.backup.said("the peer leads too"), "both to report it")
		return false
	})
}

func TestACopiedFolderIsRefused(t *testing.T) {
	play(t, nil, func(s scene) bool {
		hold(s.backup)
		s.expectService(true)
		identity, _ := vfs.ReadFile(s.primary.disk, "data/node.json")
		s.expect(vfs.WriteFile(s.backup.disk, "data/node.json", identity) == nil, "a copy")
		s.expectRefusal(s.backup, "this folder is a copy of")
		s.backup.newDisk()
		s.backup.start()
		return true
	})
}

func TestANodeAloneCanGainAPeerButNotShedOne(t *testing.T) {
	play(t, func(c *cluster) {
		a := c.pair[0]
		a.witness, a.config.Peer = nil, ""
		c.after(700*time.Millisecond, func() {
			a.witness, a.config.Peer = c.witness, "b"
			a.kill()
			a.start()
		})
	}, func(s scene) bool {
		s.expect(s.primary.name == "a", "the node with the data to lead")
		s.settle()
		hold(s.backup)
		s.backup.witness, s.backup.config.Peer = nil, ""
		s.expectRefusal(s.backup, "is one of a pair")
		return false
	})
}

// The default mode does not promise to survive this, only to say so.
func TestLossFromAPowerCutOnBothIsNeverSilent(t *testing.T) {
	losses := 0
	play(t, func(c *cluster) {
		c.pair[0].config.Limits.SyncInterval, c.pair[1].config.Limits.SyncInterval = time.Hour, time.Hour
	}, func(s scene) bool {
		for _, o := range s.observers {
			o.check = func(transport.Message) {}
		}
		senderSawLoss := false
		for _, sender := range s.senders {
			sender.onLoss = func() { senderSawLoss = true }
		}
		s.runFor(time.Second)
		s.interval = 0
		s.runFor(time.Second)
		released := s.primary.status().Record
		s.primary.cutPower()
		s.backup.cutPower()
		s.primary.start()
		s.backup.start()
		if max(s.primary.status().Record, s.backup.status().Record)+10 > released {
			return false
		}
		losses++
		s.await("pairing", s.paired)
		s.runFor(2 * time.Second)
		before := s.downstream.status().Processed
		s.order(s.senders[0], ledger.ActionDeposit)
		s.runFor(2 * time.Second)
		s.expect(senderSawLoss && s.downstream.said("the sender has lost history"), "the sender and the receiver to report the loss")
		s.expect(s.downstream.status().Processed > before, "a new message not to be taken for an old one")
		return false
	})
	if losses == 0 {
		t.Error("no run lost anything")
	}
}

func TestALongTimeoutIsKeptTo(t *testing.T) {
	const timeout = 20 * time.Second
	play(t, func(c *cluster) { c.pair[0].config.Limits.Timeout, c.pair[1].config.Limits.Timeout = timeout, timeout }, func(s scene) bool {
		s.quiesce()
		s.primary.pausedUntil = s.now + 2*timeout
		s.runFor(timeout * 8 / 10)
		s.expect(s.cluster.primary() == s.primary, "no early takeover")
		s.runFor(timeout * 3 / 10)
		s.expect(s.cluster.primary() == s.backup, "a takeover on time")
		return true
	})
}

func TestAFolderFileThatWasNeverSyncedIsNotBuiltOn(t *testing.T) {
	for seed := range uint64(200) {
		c := newCluster(seed, nil)
		m := c.downstream
		m.fuse, m.death = 1+int(seed%10), m.kill
		for range 3 {
			m.start()
			if m.death == nil && m.node != nil {
				m.cutPower()
			}
		}
		if c.failure != nil {
			t.Fatalf("seed %d: %v", seed, c.failure)
		}
	}
}
