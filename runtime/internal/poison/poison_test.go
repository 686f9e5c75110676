package poison

import (
	"log/slog"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/model/wire"
)

var (
	noon = time.Unix(1_800_000_000, 0)
	call = Work{Kind: Call, ID: 7, Attempt: 1}
	twin = Work{Kind: Call, ID: 7, Attempt: 2} // the same content, under another key
)

func died(w Work, run uint64, evidence Evidence) Death {
	return Death{Work: w, Run: run, Evidence: evidence, Unix: noon.Unix()}
}

func refuses(g *Guard, w Work, now time.Time) bool { return g.Enter(&w) && g.Judge(now) != nil }

func TestWhatConvicts(t *testing.T) {
	for name, c := range map[string]struct {
		deaths []Death
		after  time.Duration
		want   bool
	}{
		"one death":                         {deaths: []Death{died(call, 1, Suspected)}},
		"one death, in a copied folder too": {deaths: []Death{died(call, 1, Suspected), died(call, 1, Suspected)}},
		"two deaths":                        {deaths: []Death{died(call, 1, Suspected), died(call, 2, Suspected)}, want: true},
		"two kills in equal calls":          {deaths: []Death{died(twin, 1, Suspected), died(call, 2, Suspected)}},
		"an equal call on trial":            {deaths: []Death{died(twin, 1, Repeated)}, want: true},
		"being stuck":                       {deaths: []Death{died(call, 1, Stuck)}, want: true},
		"an equal call being stuck":         {deaths: []Death{died(twin, 1, Stuck)}},
		"an old conviction":                 {deaths: []Death{died(call, 1, Repeated)}, after: RefusalTime + time.Second},
		"other work in the filter's bit":    {deaths: []Death{died(Work{Kind: Call, ID: 7 + 4096, Attempt: 1}, 1, Repeated)}},
	} {
		g := NewGuard(new(Note))
		g.Learn(c.deaths)
		if got := refuses(g, call, noon.Add(c.after)); got != c.want {
			t.Errorf("%s: refused is %t", name, got)
		}
	}
}

func TestAMessageIsRefusedHoweverLateItComesAgain(t *testing.T) {
	message := Work{Kind: Message, ID: 7, Attempt: 1}
	g := NewGuard(new(Note))
	g.Learn([]Death{died(message, 1, Suspected), died(message, 2, Suspected)})
	if !refuses(g, message, noon.Add(1000*time.Hour)) {
		t.Error("it runs")
	}
}

func TestASuspectThatReturnsIsCleared(t *testing.T) {
	note := new(Note)
	g := NewGuard(note)
	g.Learn([]Death{died(twin, 1, Suspected)})
	for _, want := range []Evidence{Repeated, Suspected} {
		if refuses(g, call, noon) || *note != (Note{Work: call, Evidence: want}) {
			t.Fatalf("while it runs, the note is %+v; want evidence %d", *note, want)
		}
		g.Leave()
		if note.Kind != None {
			t.Fatalf("after it has returned, the note is %+v", *note)
		}
	}
}

func TestANodeRemembersItsLatestDeaths(t *testing.T) {
	disk := vfstest.NewDisk(rand.New(rand.NewPCG(1, 1)))
	testkit.Must(t, disk.MakeDir("data"))
	testkit.Must(t, vfs.WriteFile(disk, "data/deaths", []byte("damaged")))
	remains := Remains{Note: new(Note)}
	for run := range uint64(MaxDeaths + 5) {
		deaths, died, err := remains.Recover(disk, "data/deaths", noon, slog.New(slog.DiscardHandler))
		testkit.Must(t, err)
		if died != (run > 0) || uint64(len(deaths)) != min(run, MaxDeaths) || died && deaths[len(deaths)-1].ID != run {
			t.Fatalf("run %d has died %t, with %+v", run, died, deaths)
		}
		*remains.Note = Note{Work: Work{Kind: Message, ID: run + 1}, Run: run + 1}
	}
}

func FuzzDeaths(f *testing.F) {
	f.Add(AppendDeaths(nil, []Death{died(call, 1, Stuck), died(twin, 2, Repeated)}))
	f.Fuzz(func(t *testing.T, b []byte) {
		var r wire.Reader
		r.Reset(b)
		deaths := ReadDeaths(&r)
		if r.Err() != nil {
			return
		}
		r.Reset(AppendDeaths(nil, deaths))
		if again := ReadDeaths(&r); !reflect.DeepEqual(again, deaths) {
			t.Errorf("%+v comes back as %+v", deaths, again)
		}
	})
}
