package compat

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// checkState reads a folder by the model that is stored in it.
func checkState(t *testing.T, dir string) {
	t.Helper()
	folder := inspect.Folder{Dir: dir, Unstable: true}
	show := func(path string) string {
		return printed(t, func(ctx context.Context, w *bytes.Buffer) error { return folder.State(ctx, w, path, "") })
	}
	want, err := os.ReadFile(filepath.Join("testdata", "state.json"))
	must(t, err)
	if got := show(""); strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(string(want)), "") {
		t.Errorf("the state in %s is not that of testdata/state.json:\n%s", dir, got)
	}
	if timers := show("@timers"); strings.Count(timers, `"Lapse"`) != 4 || strings.Count(timers, `"Inspect"`) != 5 {
		t.Errorf("want a Lapse for each work, and an Inspect for each that there has been; got %s", timers)
	}
}

// checkService asks a running app for all that it should have kept.
func checkService(t *testing.T, w *world, addresses string) {
	desk, err := museum.Desk.Connect(w.ctx, addresses, client.Options{})
	must(t, err)
	defer desk.Close()
	if got, err := desk.Count(w.ctx, &museum.Count{}); err != nil || fmt.Sprint(got) != "&{[E C D B] 5}" {
		t.Errorf("the inventory by artist is %v, error %v", got, err)
	}

	news, err := museum.News.Subscribe(w.ctx, addresses, client.Options{})
	must(t, err)
	defer news.Close()
	for _, want := range []string{"&{[B A] 2}", "&{[C B A] 3}", "&{[C D B A] 4}", "&{[E C D B] 5}"} {
		if got, err := news.Next(w.ctx); err != nil || fmt.Sprint(got) != want {
			t.Fatalf("the outbox has %v, error %v; want %s", got, err, want)
		}
	}

	courier, err := museum.Desk.Dial(w.ctx, addresses, client.Options{Name: "courier"})
	if must(t, err); courier.Resume() != 5 {
		t.Errorf("the courier resumes after message %d, want 5", courier.Resume())
	}
	must(t, courier.Close(w.ctx))
}

func checkDeadLetters(t *testing.T, w *world, n node) {
	var got []string
	must(t, n.admin.DeadLetters(w.ctx, func(letter admin.DeadLetter) error {
		got = append(got, fmt.Sprintf("%s %s %s: %s", letter.Source, letter.Type, letter.JSON, letter.Cause))
		return nil
	}))
	const want = `[courier/desk Sell {"code":"X"}: Sell: there is no X courier/desk Sell {"code":"Z"}: Sell: there is no Z]`
	if fmt.Sprint(got) != want {
		t.Errorf("the dead letters are %s", got)
	}
}

func TestAnOldPairCarriesOn(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w := newWorld(t)
		dirs, addresses := []string{filepath.Join(dir, "pair", "a"), filepath.Join(dir, "pair", "b")}, w.addresses(2)
		old, err := register.NewFile(filepath.Join(dir, "pair", "witness"), "museum").Read()
		must(t, err)
		var pair []node
		for i, data := range dirs {
			checkState(t, data)
			must(t, inspect.Folder{Dir: data}.Verify(w.ctx, io.Discard))
			pair = append(pair, w.start(data, addresses[i], "--peer", addresses[1-i]))
		}
		for _, n := range pair {
			if s := n.await(func(s admin.Status) bool { return s.Paired }); s.Cluster != old.Cluster || s.Epoch <= old.Epoch || s.Timers != 9 {
				t.Errorf("the register was %+v, and the status is %+v", old, s)
			}
		}
		checkService(t, w, strings.Join(addresses, ","))
		checkDeadLetters(t, w, pair[0])
	})
}

func TestOldHistoryKeepsItsCauses(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		history := printed(t, func(ctx context.Context, w *bytes.Buffer) error {
			return inspect.Folder{Dir: filepath.Join(dir, "pair", "a")}.History(ctx, w, "works/A", inspect.Range{})
		})
		first, second, _ := strings.Cut(history, "\n")
		if !strings.Contains(first, `"key":"first","type":"Acquire"`) || !strings.Contains(second, `"type":"Sell","message":{"code":"A"}`) {
			t.Errorf("got %s", history)
		}
	})
}

func TestAnOldBackupRestores(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w, data := newWorld(t), t.TempDir()
		file, err := os.Open(filepath.Join(dir, "museum.backup"))
		must(t, err)
		defer file.Close()
		_, err = backup.Restore(w.ctx, file, file.Name(), data, "")
		must(t, err)
		checkState(t, data)
		n := w.start(data, w.addresses(1)[0])
		checkService(t, w, n.listen)
		checkDeadLetters(t, w, n)
	})
}

// load returns an engine that holds the state in a folder, and runs nothing.
func load(t *testing.T, binding txn.Binding, dir string) *engine.Engine {
	e, err := engine.New(binding, engine.Config{
		Log: slog.New(slog.DiscardHandler), Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
		Outbox: outbox.Config{FS: vfs.OS{}, Dir: t.TempDir(), MemoryBytes: 1 << 20, LimitBytes: 1 << 20, ChunkBytes: 1 << 10},
	})
	must(t, err)
	t.Cleanup(e.Close)
	opened, _, err := journal.Open(journal.Options{FS: vfs.OS{}, Dir: datadir.Journal(dir)}, journal.Replay{Chunk: e.Restore, Record: e.Apply})
	must(t, err)
	must(t, opened.Close())
	return e
}

// A node would find these replies expired, so the test reads them as of the journal's own time.
func TestOldRepliesAreRemembered(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		e := load(t, new(museum.Handlers).Bind(), filepath.Join(dir, "pair", "a"))
		for key, want := range map[string]string{"desk/first": "&{[A] 1}", "desk/last": "&{[E C D B] 5}"} {
			reply, found := e.State().Builtin.Replies.Get(key, e.LastTime().UnixNano())
			got, err := museum.News.Decode(transport.Message{Type: reply.Type, Payload: []byte(reply.Payload)})
			if !found || err != nil || fmt.Sprint(got) != want {
				t.Errorf("%s: got %v, error %v; want %s", key, got, err, want)
			}
		}
	})
}

func TestTodaysWitnessServesAnOldRegister(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		read := func(path ...string) []byte {
			text, err := os.ReadFile(filepath.Join(dir, filepath.Join(path...)))
			must(t, err)
			return text
		}
		earlier := register.NewFile(filepath.Join(dir, "frames", "witness"), "museum")
		old, err := earlier.Read()
		must(t, err)
		folder, err := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		must(t, err)
		hasEpoch := bytes.Contains(read("frames", "witness", "museum.json"), fmt.Appendf(nil, `"epoch":%d,`, old.Epoch))
		if !hasEpoch || old.Primary.Folder != folder.ID || old.Cluster != folder.Cluster || old.Origin != folder.Origin {
			t.Errorf("the register %+v does not name the folder %+v", old, folder)
		}

		// A register has the same JSON on disk and over HTTP.
		later, answer := read("pair", "witness", "museum.json"), httptest.NewRecorder()
		swap := httptest.NewRequestWithContext(t.Context(), http.MethodPut, fmt.Sprintf("/v1/registers/museum?epoch=%d&origin=%s", old.Epoch, old.Origin), bytes.NewReader(later))
		register.Handler(filepath.Join(dir, "frames", "witness"), nil, slog.New(slog.DiscardHandler)).ServeHTTP(answer, swap)
		if answer.Code != http.StatusOK || !bytes.Equal(answer.Body.Bytes(), later) {
			t.Errorf("swapping in %s got %d, %s", later, answer.Code, answer.Body)
		}
	})
}

// grantOf returns what a server that has a file of hashes allows the holder of a token.
func grantOf(t *testing.T, hashes, token string) secure.Grant {
	flags := secure.Flags{TokenHashes: hashes, TokenFile: token}
	server, err := flags.Server(t.Context(), slog.New(slog.DiscardHandler))
	must(t, err)
	credentials, err := flags.Client()
	must(t, err)
	grant, err := server.Authenticate(secure.Identity{}, credentials.Token)
	must(t, err)
	return grant
}

func TestAnOldTokenIsAccepted(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		grant := grantOf(t, filepath.Join(dir, "tokens.yaml"), filepath.Join(dir, "curator.token"))
		if grant.Check(secure.Read|secure.Write) != nil || grant.Check(secure.Admin) == nil {
			t.Errorf("got %+v; want read and write alone", grant)
		}
	})
}

func TestAnOldTokenIsKeptToItsChannel(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		grant := grantOf(t, filepath.Join(dir, "confined.yaml"), filepath.Join(dir, "press.token"))
		if grant.Scopes != secure.Read || grant.CheckChannel("news") != nil || grant.CheckChannel("desk") == nil {
			t.Errorf("got %+v; want it to read the news alone", grant)
		}
	})
}

// A node lists unsound segments only while it repairs them, so the fixture is written without a node.
var unsound = retained.Unsound{{Stream: 1, First: 300}: retained.Damaged, {Stream: 2, First: 1}: retained.Uncopied}

func openRetained(dir string) *retained.Store {
	return retained.New(retained.Options{FS: vfs.OS{}, Reader: vfs.OS{}, Home: datadir.Retained(dir)})
}

func makeUnsound(t *testing.T, dir string) { must(t, openRetained(dir).WriteUnsound(unsound)) }

func TestOldUnsoundSegmentsAreStillDistrusted(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		got, err := openRetained(dir).ReadUnsound()
		if err != nil || !maps.Equal(got, unsound) {
			t.Errorf("got %v, error %v; want %v", got, err, unsound)
		}
	})
}

// A field that lost its name in node.json would be read as zero, and a pair might start all the same.
func TestAnOldFolderKeepsItsRunsAndHistory(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		folder, err := datadir.ReadFolder(vfs.OS{}, filepath.Join(dir, "pair", "a"))
		must(t, err)
		if len(folder.Runs) != 2 || len(folder.History) < 2 || folder.Synced == 0 {
			t.Fatalf("the folder is %+v; want two runs, a tenure for each, and a synced record", folder)
		}
		run := folder.Runs[1]
		tenure := folder.History[len(folder.History)-1]
		if run.Incarnation != folder.Intact || run.Epoch != folder.Epoch || tenure.Leader != run.Incarnation || tenure.After == 0 {
			t.Errorf("the folder %+v does not describe its last run", folder)
		}
	})
}
