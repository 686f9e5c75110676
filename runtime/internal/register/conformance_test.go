package register_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/secure"
)

// subject is a kind of witness, as the suite sees it.
type subject struct {
	ctx context.Context
	// open gives each caller its own way in, if the witness has several.
	open          func(name string, caller int) register.Prober
	overwrite     func(name, content string)
	kill, restart func() // nil if it has no process
}

func fileSubject(t *testing.T, dir string) subject {
	return subject{
		ctx:  t.Context(),
		open: func(name string, _ int) register.Prober { return register.NewFile(dir, name) },
		overwrite: func(name, content string) {
			must(t, os.WriteFile(filepath.Join(dir, name+".json"), []byte(content), 0o600))
		},
	}
}

func serviceSubject(t *testing.T) subject {
	dir := t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(1)
	must(t, err)
	var service *launch.Process
	s := subject{
		ctx: ctx, overwrite: fileSubject(t, dir).overwrite,
		open: func(name string, _ int) register.Prober {
			return register.NewRemote(addresses[0], name, secure.Credentials{})
		},
		kill: func() { service.Kill() },
		restart: func() {
			service, err = group.Start("witness", nil, os.Args[0], "witness", dir, addresses[0])
			must(t, err)
		},
	}
	s.restart()
	return s
}

func etcdSubject(t *testing.T) subject {
	c := startCluster(t, 3, "http://")
	return subject{
		ctx: c.ctx,
		open: func(name string, caller int) register.Prober {
			return openEtcd(t, name, register.EtcdAccess{}, c.from(caller)...)
		},
		overwrite: func(name, content string) { c.control("put", "/tandem/"+name, content) },
		kill: func() {
			for _, member := range c.members {
				member.Kill()
			}
		},
		restart: func() {
			for i := range c.members {
				c.start(i)
			}
		},
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for kind, start := range map[string]func(*testing.T) subject{
		"file":    func(t *testing.T) subject { return fileSubject(t, t.TempDir()) },
		"service": serviceSubject,
		"etcd":    etcdSubject,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			t.Run("a swap needs the origin and the epoch", s.conditions)
			t.Run("one swap wins each epoch, and all then read it", s.rivals)
			t.Run("names do not share a value", s.names)
			t.Run("a damaged register is not a missing one", s.damage)
			t.Run("probes change nothing, and fail no swap", s.probes)
			if s.kill != nil {
				t.Run("an answered swap outlives kill -9", s.crash)
			}
		})
	}
}

// swap repeats one whose outcome is unknown, as a node does.
func swap(ctx context.Context, t *testing.T, r register.Register, old, next register.Value) (held register.Value) {
	t.Helper()
	if err := launch.Await(ctx, "a swap", func(context.Context) (err error) { held, err = r.Swap(old, next); return err }); err != nil {
		t.Error(err)
	}
	return held
}

func (s subject) conditions(t *testing.T) {
	r := s.open("conditions", 0)
	var none register.Value
	first, second, foreign := value(1, "a"), value(2, "b"), value(1, "a")
	second.Backup, second.Sync, foreign.Origin = first.Primary, true, "another"
	for _, step := range []struct {
		what            string
		old, next, want register.Value
	}{
		{"a swap of a missing register", first, second, none},
		{"its making", none, first, first},
		{"a second making", none, value(5, "x"), first},
		{"another origin", foreign, second, first},
		{"an epoch to come", second, value(3, "x"), first},
		{"an epoch that does not rise", first, value(1, "x"), first},
		{"a swap that names only the origin and the epoch", register.Value{Origin: first.Origin, Epoch: 1}, second, second},
		{"the same again", first, second, second},
		{"an epoch gone by", first, value(3, "x"), second},
		{"a leap past 2^53", second, value(1<<53+1, "a"), value(1<<53+1, "a")},
	} {
		if told, held := swap(s.ctx, t, r, step.old, step.next), awaitRead(s.ctx, t, r); told != step.want || held != step.want {
			t.Fatalf("%s: was told %+v, and read %+v; want %+v", step.what, told, held, step.want)
		}
	}
}

func (s subject) rivals(t *testing.T) {
	var rivals [6]register.Register
	for i := range rivals {
		rivals[i] = s.open("rivals", i)
	}
	var current register.Value
	for epoch := uint64(1); epoch <= 10; epoch++ {
		var told, read [len(rivals)]register.Value
		var swaps sync.WaitGroup
		for i, rival := range rivals {
			swaps.Go(func() { told[i] = swap(s.ctx, t, rival, current, value(epoch, fmt.Sprint(i))) })
		}
		swaps.Wait()
		for i, rival := range rivals {
			if read[i] = awaitRead(s.ctx, t, rival); told[i].Epoch != epoch || told[i] != told[0] || read[i] != told[0] {
				t.Fatalf("in epoch %d the rivals were told %+v, and read %+v", epoch, told, read)
			}
		}
		current = told[0]
	}
}

func (s subject) probes(t *testing.T) {
	r := s.open("probes", 0)
	current := swap(s.ctx, t, r, register.Value{}, value(1, "a"))
	prober := s.open("probes", 1)
	for epoch := uint64(2); epoch <= 10; epoch++ {
		probed := make(chan error)
		go func() { probed <- prober.Probe() }()
		current = swap(s.ctx, t, r, current, value(epoch, "a"))
		must(t, <-probed)
		if held := awaitRead(s.ctx, t, prober); held != value(epoch, "a") {
			t.Fatalf("in epoch %d it holds %+v", epoch, held)
		}
	}
}

func (s subject) names(t *testing.T) {
	names := []string{"shop-1", "shop", "shop-10", strings.Repeat("n", 64)}
	for _, name := range names {
		swap(s.ctx, t, s.open(name, 0), register.Value{}, value(1, name))
	}
	for _, name := range names {
		if held := awaitRead(s.ctx, t, s.open(name, 1)); held != value(1, name) {
			t.Errorf("%s holds %+v", name, held)
		}
	}
}

func (s subject) damage(t *testing.T) {
	for _, content := range []string{"", "{}", `{"version":2}`, `{"version":1,"epoch":3}`} {
		s.overwrite("damaged", content)
		r := s.open("damaged", 0)
		if got, err := r.Swap(register.Value{}, value(1, "a")); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("a swap of %q gave %+v, error %v", content, got, err)
		}
		if got, err := r.Read(); err == nil {
			t.Errorf("%q was read as %+v", content, got)
		}
	}
}

func (s subject) crash(t *testing.T) {
	r := s.open("crash", 0)
	swap(s.ctx, t, r, register.Value{}, value(1, "a"))
	s.kill()
	if got, err := r.Read(); err == nil {
		t.Errorf("a dead witness gave %+v", got)
	}
	if got, err := r.Swap(value(1, "a"), value(2, "b")); err == nil {
		t.Errorf("a dead witness swapped to %+v", got)
	}
	s.restart()
	if held := awaitRead(s.ctx, t, r); held != value(1, "a") {
		t.Errorf("it holds %+v", held)
	}
}

func TestASwapThatIsPausedHoldsNobodyUpAndCannotLand(t *testing.T) {
	dir := t.TempDir()
	paused := filepath.Join(dir, "pair.json.proposals", "paused")
	must(t, os.MkdirAll(filepath.Dir(paused), 0o700))
	must(t, os.WriteFile(paused, nil, 0o600))
	want := register.Value{Cluster: "c", Origin: "o", Epoch: 1, Primary: register.Member{Folder: "f", Incarnation: "i"}}
	got, err := register.NewFile(dir, "pair").Swap(register.Value{}, want)
	must(t, err)
	if got != want {
		t.Errorf("the swap gave %+v", got)
	}
	if os.Rename(paused, filepath.Join(dir, "pair.json")) == nil {
		t.Error("the paused swap has overwritten a later one")
	}
}
