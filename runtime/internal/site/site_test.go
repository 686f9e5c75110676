package site

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/replica/replicatest"
)

// standby is the leader of a standby site, and its Log. The test plays the primary site.
type standby struct {
	Log
	Asides
	env     *envtest.Env
	site    *Site
	replica *replica.Replica
	witness register.Memory
	primary *link.Link
	last    journal.Position
	digest  replica.Digest

	mismatches int
}

func (s *standby) Last() journal.Position { return s.last }
func (s *standby) LastTime() time.Time    { return time.Unix(1, 0) }
func (s *standby) ModelName() string      { return "model" }
func (s *standby) Schema() string         { return "schema" }
func (s *standby) CanRead(string) error   { return nil }
func (s *standby) HasRoom() bool          { return true }
func (s *standby) Digest() replica.Digest { return s.digest }
func (s *standby) CountMismatch()         { s.mismatches++ }
func (s *standby) Kept() []string         { return nil }

func (s *standby) Apply(record journal.Record, _ block.Block) error {
	s.last = record.Position
	return nil
}

func newStandby(t *testing.T) *standby {
	s := &standby{env: envtest.New(env.Limits{})}
	theirs := replica.SiteState{Cluster: "cluster", Origin: "theirs", Epoch: 2, Leads: true}
	s.replica = replica.New(replica.Config{
		Self: register.Member{Folder: "x", Incarnation: "x"}, Folder: replica.Folder{ID: "x"},
		FreshID: "ours", Timeout: time.Second, HasOtherSite: true, Standby: true,
	})
	if err := s.replica.Sites.Meet(theirs); err != nil {
		t.Fatal(err)
	}
	s.replica.Sites.Consulted()
	replicatest.Settle(s.replica, &s.witness, s.last, s.env.Now())

	network := new(linktest.Network)
	disk := vfstest.NewDisk(rand.New(rand.NewPCG(1, 0)))
	s.site = New(s.env.Env, s.replica, s, Config{Addresses: []string{"primary"}, Network: network, Journal: journal.Options{FS: disk, Dir: "j"}, Asides: s})
	s.site.SetLeading(true)
	s.run(0)
	s.primary = link.New(s.env.Env, network.Dialled[0])
	s.send(answer{SiteState: theirs, ships: true, schema: "schema"}.appendTo(nil), plan{}.appendTo(nil))
	if !s.site.Status().Linked {
		t.Fatalf("it does not follow: %+v", s.site.Status())
	}
	return s
}

func (s *standby) run(d time.Duration) {
	for end := s.env.Now() + d + 100*time.Millisecond; s.env.Now() < end; s.env.Pass(50 * time.Millisecond) {
		s.site.Relay()
		replicatest.Settle(s.replica, &s.witness, s.last, s.env.Now())
		s.site.Advance()
		s.env.Work()
	}
}

func (s *standby) send(frames ...[]byte) {
	for _, b := range frames {
		s.primary.Out = append(s.primary.Out, b...)
	}
	s.primary.Flush()
	s.run(0)
}

// unpack gives the standby records, as if they had come in a bundle.
func (s *standby) unpack(positions ...journal.Position) {
	l := s.site.relay.link
	for _, position := range positions {
		l.records = append(l.records, journal.SealRecord(journal.BeginRecord(nil), journal.Record{Position: position})...)
	}
	s.run(0)
}

func TestAStandbyTakesOnlyTheNextRecordOfItsTerm(t *testing.T) {
	for name, next := range map[string]journal.Position{
		"a gap": {Epoch: 2, Seq: 3}, "an earlier epoch": {Epoch: 1, Seq: 2}, "a later term": {Epoch: 1_000_000_000, Seq: 2},
	} {
		s := newStandby(t)
		s.unpack(journal.Position{Epoch: 2, Seq: 1}, next)
		if status := s.site.Status(); s.last.Seq != 1 || status.Linked || !strings.Contains(s.env.Logged.String(), "cannot come after") {
			t.Errorf("after %s, it is at %v, with the status %+v", name, s.last, status)
		}
	}
}

func TestAStandbyWhoseStateDiffersAsksForAnother(t *testing.T) {
	s := newStandby(t)
	s.digest = replica.Digest{Seq: 1, Hash: 7}
	s.send(heartbeat{digest: s.digest}.appendTo(nil))
	if s.mismatches != 0 {
		t.Fatal("the same digest counts as a mismatch")
	}
	s.send(heartbeat{digest: replica.Digest{Seq: 1, Hash: 8}}.appendTo(nil))
	if s.mismatches != 1 || s.site.Status().Linked || !s.site.dialer.hello().distrusted {
		t.Errorf("%d mismatches, with the status %+v and the hello %+v", s.mismatches, s.site.Status(), s.site.dialer.hello())
	}
}

// A standby hashes its empty state if it must send that to its backup.
func TestAPrimarySiteWithNoDigestYetIsNoMismatch(t *testing.T) {
	s := newStandby(t)
	s.digest = replica.Digest{Seq: 0, Hash: 7}
	s.send(heartbeat{}.appendTo(nil))
	if s.mismatches != 0 || !s.site.Status().Linked {
		t.Errorf("%d mismatches, with the status %+v", s.mismatches, s.site.Status())
	}
}

func TestAStandbyIsPromotedOnlyOnceThePrimarySiteIsSilent(t *testing.T) {
	s := newStandby(t)
	s.unpack(journal.Position{Epoch: 2, Seq: 1})
	promote := func() (outcome string) {
		s.site.Promote(func(_ admin.Promotion, err error) {
			outcome = "promoted"
			if err != nil {
				outcome = err.Error()
			}
		})
		s.run(time.Second / 2)
		return outcome
	}
	if got := promote(); !strings.Contains(got, "can be heard") {
		t.Fatalf("at first: %s", got)
	}
	s.run(2 * time.Second)
	if got := promote(); got != "promoted" || !s.replica.Sites.Serving() || s.witness.Value.Site.ForkRecord != 1 {
		t.Errorf("after a silence: %s, with the register %+v", got, s.witness.Value)
	}
}
