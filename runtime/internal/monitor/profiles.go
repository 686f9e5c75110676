package monitor

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	maxProfileSeconds = 300
	profileWriteTime  = 10 * time.Second
	mutexSampling     = 10                    // one wait in this many
	blockSampling     = 10 * time.Microsecond // one for each of these spent blocked
)

// serveProfiles adds what "go tool pprof" and "go tool trace" expect. Importing
// net/http/pprof would also put its pages on the default mux of every app.
func serveProfiles(mux *http.ServeMux) {
	const prefix = "GET /debug/pprof/"
	mux.HandleFunc(prefix+"{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "At once:          heap, allocs, goroutine\nOver ?seconds=N:  profile, mutex, block, trace")
	})
	for _, name := range []string{"heap", "allocs", "goroutine"} {
		mux.HandleFunc(prefix+name, instant(name))
	}
	mux.HandleFunc(prefix+"profile", timed("30", func(w io.Writer) (func(), error) { return pprof.StopCPUProfile, pprof.StartCPUProfile(w) }))
	mux.HandleFunc(prefix+"trace", timed("1", func(w io.Writer) (func(), error) { return trace.Stop, trace.Start(w) }))
	mux.HandleFunc(prefix+"mutex", timed("30", func(w io.Writer) (func(), error) {
		before := runtime.SetMutexProfileFraction(mutexSampling)
		return func() {
			_ = pprof.Lookup("mutex").WriteTo(w, 0) // it fails only if the client has gone
			runtime.SetMutexProfileFraction(before)
		}, nil
	}))
	mux.HandleFunc(prefix+"block", timed("30", func(w io.Writer) (func(), error) {
		runtime.SetBlockProfileRate(int(blockSampling))
		return func() {
			runtime.SetBlockProfileRate(0)
			_ = pprof.Lookup("block").WriteTo(w, 0)
		}, nil
	}))
}

// instant serves a profile that Go always keeps.
func instant(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		detail, err := strconv.Atoi(cmp.Or(r.FormValue("debug"), "0"))
		switch {
		case err != nil || detail < 0 || detail > 2:
			http.Error(w, "debug must be from 0 to 2", http.StatusBadRequest)
			return
		case r.FormValue("seconds") != "":
			http.Error(w, "this profile takes no seconds; compare two with pprof's -diff_base", http.StatusBadRequest)
			return
		case detail == 0:
			w.Header().Set("Content-Type", "application/octet-stream")
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		}
		if r.FormValue("gc") == "1" {
			runtime.GC()
		}
		_ = pprof.Lookup(name).WriteTo(w, detail)
	}
}

// timed serves a profile that costs something, and so is on only while one request lasts.
func timed(defaultSeconds string, start func(io.Writer) (stop func(), err error)) http.HandlerFunc {
	var running sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		seconds, err := strconv.Atoi(cmp.Or(r.FormValue("seconds"), defaultSeconds))
		if err != nil || seconds < 1 || seconds > maxProfileSeconds {
			http.Error(w, "seconds must be from 1 to "+strconv.Itoa(maxProfileSeconds), http.StatusBadRequest)
			return
		}
		if !running.TryLock() {
			http.Error(w, "this profile is already being taken", http.StatusConflict)
			return
		}
		defer running.Unlock()
		length := time.Duration(seconds) * time.Second
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + profileWriteTime)) // without it, only long profiles fail
		w.Header().Set("Content-Type", "application/octet-stream")
		stop, err := start(w)
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		defer stop()
		_ = pace.Sleep(r.Context(), length) // a client that leaves cuts the profile short
	}
}
