package host

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	maxCutRequestBytes = 1 << 10
	// maxBackups bounds the journals being sent, each of which keeps its files open.
	maxBackups = 4
	// releaseTimeout leaves a primary time to drop a backup that has just died.
	releaseTimeout = 10 * time.Second
	// turnTimeout is how long a journal may go unread. The client reads one part at a time, so the last waits for all the others.
	turnTimeout = time.Hour
)

// backups serves the steps of package cut.
type backups struct {
	host    *Host
	sending chan struct{} // has a value for each journal being sent
}

func (h *Host) serveBackups(mux *http.ServeMux) {
	b := backups{host: h, sending: make(chan struct{}, maxBackups)}
	mux.HandleFunc("POST "+cut.DescribePath, cutStep(b.describe))
	mux.HandleFunc("POST "+cut.HoldPath, cutStep(b.hold))
	mux.HandleFunc("POST "+cut.ReleasePath, cutStep(b.release))
	mux.HandleFunc("POST "+cut.JournalPath, cutStep(b.sendJournal))
}

func cutStep(take func(http.ResponseWriter, *http.Request, cut.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request cut.Request
		body, err := web.ReadBody(w, r, maxCutRequestBytes)
		if err == nil {
			err = json.Unmarshal(body.Bytes, &request)
			body.Release()
		}
		if err != nil {
			http.Error(w, "the body is not a step of a backup: "+err.Error(), http.StatusBadRequest)
			return
		}
		take(w, r, request)
	}
}

func (b backups) describe(w http.ResponseWriter, r *http.Request, _ cut.Request) {
	b.answerWithPart(w, r, (*node.Node).DescribePart)
}

func (b backups) hold(w http.ResponseWriter, r *http.Request, request cut.Request) {
	b.answerWithPart(w, r, func(n *node.Node) (cut.Part, error) { return n.Hold(request.Hold) })
}

func (b backups) answerWithPart(w http.ResponseWriter, r *http.Request, step func(*node.Node) (cut.Part, error)) {
	part, err := query(r.Context(), b.host, step)
	if obeyed(w, r, err) {
		part.Pair = b.host.config.Pair
		web.WriteJSON(w, http.StatusOK, part)
	}
}

func (b backups) release(w http.ResponseWriter, r *http.Request, request cut.Request) {
	b.host.order(releaseTimeout, func(n *node.Node, done func(error)) { n.Release(request.Hold, done) })(w, r)
}

func (b backups) sendJournal(w http.ResponseWriter, r *http.Request, request cut.Request) {
	select {
	case b.sending <- struct{}{}:
		defer func() { <-b.sending }()
	default:
		http.Error(w, fmt.Sprintf("this node is sending its limit of %d backups", maxBackups), http.StatusTooManyRequests)
		return
	}
	config := &b.host.config
	view, err := journal.Look(readerOf(config.FS), datadir.Journal(config.Dir))
	if !obeyed(w, r, err) {
		return
	}
	defer view.Close()
	stream, err := cut.NewStream(view, request.Cut.Seq)
	if !obeyed(w, r, err) {
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_ = http.NewResponseController(w).Flush() // a failure shows again in Send
	err = stream.Send(journalWriter{w, r})
	if err != nil {
		config.Log.Warn("could not send all of a backup", "error", err)
	}
}

// journalWriter ends a response whose token has been revoked, or whose client has stopped reading.
type journalWriter struct {
	response http.ResponseWriter
	request  *http.Request
}

func (j journalWriter) Write(p []byte) (int, error) {
	err := context.Cause(j.request.Context())
	if err != nil {
		return 0, err
	}
	err = http.NewResponseController(j.response).SetWriteDeadline(time.Now().Add(turnTimeout))
	if err != nil {
		return 0, err
	}
	return j.response.Write(p)
}
