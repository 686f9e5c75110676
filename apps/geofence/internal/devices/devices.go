// Package devices takes fixes from phones and trackers over HTTP: OsmAnd and
// Traccar Client, as a query, a form or JSON; a Traccar server's forwarding; and OwnTracks,
// which may also use MQTT. It also polls a transit agency's GTFS-realtime feed.
package devices

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/time/rate"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/client"
)

const (
	maxBodyBytes = 256 << 10
	maxUnderWay  = 1024
	// It is shorter than the server's own limit, so that the device is told.
	answerTimeout = 8 * time.Second
)

// Config says where fixes go.
type Config struct {
	// Deliver returns once the processor's outcome is stable.
	Deliver func(context.Context, *fleet.Fix) error
	// Register defines a vehicle, and returns once the processor has it. If it is nil, strangers are refused.
	Register func(context.Context, fleet.VehicleID) error
	// Timed is told how long each fix took.
	Timed func(time.Duration)
	// Spool, if it is set, takes the place of those three.
	Spool Spool
	Log   *slog.Logger
}

type server struct {
	Config
	underWay   chan struct{}
	complaints *rate.Limiter
}

// New returns a handler that answers on any path, since devices are set up with all kinds.
func New(config Config) http.Handler { return newServer(config) }

func newServer(config Config) *server {
	return &server{config, make(chan struct{}, maxUnderWay), rate.NewLimiter(rate.Every(time.Second), 10)}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	upload, status, err := read(w, r) // first, so that a slow sender is not under way
	if err != nil {
		s.countRefused(r.Context(), upload)
		s.refuse(w, r, status, err)
		return
	}
	select {
	case s.underWay <- struct{}{}:
		defer func() { <-s.underWay }()
	default:
		s.refuse(w, r, http.StatusServiceUnavailable, errors.New("too many fixes are under way"))
		return
	}
	status, err = s.deliver(r.Context(), upload.fixes)
	if err != nil {
		s.refuse(w, r, status, err)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if upload.ownTracks {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "[]") // the messages for the phone
	}
}

// countRefused has a refusal shown on its vehicle, if the request names one and there is room.
func (s *server) countRefused(ctx context.Context, refused upload) {
	if len(refused.fixes) == 0 || refused.fixes[0].Vehicle.IsZero() {
		return
	}
	select {
	case s.underWay <- struct{}{}:
		_, _ = s.deliver(ctx, []fleet.Fix{unreadable(refused.fixes[0].Vehicle)}) // the refusal is logged in any case
		<-s.underWay
	default:
	}
}

func read(w http.ResponseWriter, r *http.Request) (_ upload, status int, _ error) {
	// A GET changes things here, so the usual defence against other sites' pages is not enough.
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" {
		return upload{}, http.StatusForbidden, errors.New("web pages may not send fixes")
	} else if r.Method != http.MethodGet && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		return upload{}, http.StatusMethodNotAllowed, errors.New("send a fix by GET or POST")
	}
	body, err := web.ReadBody(w, r, maxBodyBytes)
	if unread, failed := errors.AsType[*web.BodyError](err); failed {
		return upload{}, unread.Status, err
	}
	defer body.Release()
	parsed, err := parse(r, body.Bytes)
	return parsed, http.StatusBadRequest, err
}

// deliver may fail partway. The device then sends all again, and those that had arrived are stale.
func (s *server) deliver(ctx context.Context, fixes []fleet.Fix) (status int, err error) {
	if s.Spool != nil {
		return s.spool(ctx, fixes)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errors.New("the processor has not answered; send it again"))
	defer cancel()
	for i := 0; i < len(fixes) && err == nil; i++ {
		start := time.Now()
		if err = s.deliverOne(ctx, &fixes[i]); isStranger(err) && s.Register != nil {
			if err = s.Register(ctx, fixes[i].Vehicle); err == nil {
				err = s.Deliver(ctx, &fixes[i])
			}
		} else if err == nil {
			s.Timed(time.Since(start))
		}
	}
	if isStranger(err) {
		return http.StatusNotFound, fmt.Errorf("%w %q; add it, or start the gateway with --register", fleet.ErrNoVehicle, fixes[0].Vehicle)
	} else if _, refused := errors.AsType[*client.Failure](err); refused {
		return http.StatusUnprocessableEntity, err
	}
	return http.StatusServiceUnavailable, err
}

// deliverOne tries a stranger's id again with its accents decomposed, as an earlier release may have stored it.
func (s *server) deliverOne(ctx context.Context, fix *fleet.Fix) error {
	err := s.Deliver(ctx, fix)
	if !isStranger(err) {
		return err
	}
	decomposed, tooLong := fleet.ParseVehicleID(norm.NFD.String(fix.Vehicle.String()))
	if tooLong != nil || decomposed == fix.Vehicle {
		return err
	}
	again := *fix
	again.Vehicle = decomposed
	return s.Deliver(ctx, &again)
}

func isStranger(err error) bool {
	failure, refused := errors.AsType[*client.Failure](err)
	return refused && strings.Contains(failure.Cause, fleet.ErrNoVehicle.Error())
}

func (s *server) complain(message string, details ...any) {
	if s.complaints.Allow() {
		s.Log.Warn(message, details...)
	}
}

// refuse logs too, because a phone shows its owner little.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, status int, err error) {
	s.complain("refused a device's request", "from", r.RemoteAddr, "error", err)
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	http.Error(w, err.Error(), status)
}
