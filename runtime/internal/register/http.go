package register

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	route         = "/v1/registers/"
	probePath     = "/probe"
	maxValueBytes = 4 << 10
	maxRegisters  = 10_000

	// A call is short, so that a node is soon free to try again.
	callTimeout = 500 * time.Millisecond
)

// Remote is a register at a witness service.
type Remote struct {
	address, path string
	credentials   secure.Credentials
	transport     *http.Transport
}

// NewRemote returns the register called name at the witness at address.
func NewRemote(address, name string, credentials secure.Credentials) *Remote {
	r := &Remote{address, route + name, credentials, credentials.Transport()}
	r.transport.IdleConnTimeout = time.Minute
	return r
}

// Read implements Register.
func (r *Remote) Read() (Value, error) { return r.call(http.MethodGet, "", nil) }

// Swap implements Register.
func (r *Remote) Swap(old, next Value) (Value, error) {
	condition := url.Values{"origin": {old.Origin}, "epoch": {strconv.FormatUint(old.Epoch, 10)}}
	return r.call(http.MethodPut, "?"+condition.Encode(), encode(next))
}

// Probe implements Prober.
func (r *Remote) Probe() error {
	_, err := r.call(http.MethodPost, probePath, nil)
	if errors.Is(err, errCannotStore) {
		return err
	}
	return nil
}

var errCannotStore = errors.New("the witness cannot write to its folder")

func (r *Remote) call(method, suffix string, body []byte) (Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	request, err := r.credentials.NewRequest(ctx, method, r.address, r.path+suffix, bytes.NewReader(body))
	if err != nil {
		return Value{}, err
	}
	response, err := r.transport.RoundTrip(request)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", r.address, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxValueBytes))
	if err != nil {
		return Value{}, err
	}
	if suffix == probePath && response.StatusCode == http.StatusInsufficientStorage {
		return Value{}, fmt.Errorf("%s: %w: %.300s", r.address, errCannotStore, bytes.TrimSpace(text))
	} else if response.StatusCode != http.StatusOK {
		return Value{}, fmt.Errorf("%s answered %s: %.200s", r.address, response.Status, bytes.TrimSpace(text))
	}
	return decode(text)
}

// Handler serves the registers in dir to Remotes. If security authenticates,
// each is only for the nodes of its own pair.
func Handler(dir string, security *secure.Server, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	handle := func(method, suffix string, answer func(http.ResponseWriter, *http.Request, *File) (Value, int, error)) {
		mux.HandleFunc(method+" "+route+"{name}"+suffix, func(w http.ResponseWriter, r *http.Request) {
			name := r.PathValue("name")
			if err := CheckName(name); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			if pair, _, _ := strings.Cut(name, "."); security.Authenticates() && !secure.IdentityOf(r.TLS).IsNodeOf(pair) {
				err := fmt.Errorf("this register is only for a certificate for %s", secure.Identity{Kind: secure.KindNode, Pair: pair})
				security.Refused(r.RemoteAddr, err)
				web.TurnAway(w, http.StatusForbidden, err)
				return
			}
			value, status, err := answer(w, r, NewFile(dir, name))
			if err != nil {
				log.Error("a call failed", "pair", name, "error", err)
				http.Error(w, err.Error(), status)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(encode(value))
		})
	}
	handle(http.MethodGet, "", func(_ http.ResponseWriter, _ *http.Request, register *File) (Value, int, error) {
		value, err := register.Read()
		return value, http.StatusInternalServerError, err
	})
	handle(http.MethodPut, "", func(w http.ResponseWriter, r *http.Request, register *File) (Value, int, error) {
		old, next, err := parseSwap(w, r)
		if err != nil {
			return Value{}, http.StatusBadRequest, err
		}
		if old.Epoch == 0 && isFull(dir) {
			return Value{}, http.StatusInsufficientStorage, fmt.Errorf("this witness has its limit of %d registers", maxRegisters)
		}
		value, err := register.Swap(old, next)
		if value == next {
			log.Info("swapped", "pair", r.PathValue("name"), "epoch", next.Epoch, "primary", next.Primary.Folder, "backup", next.Backup.Folder)
		}
		return value, http.StatusInternalServerError, err
	})
	handle(http.MethodPost, probePath, func(_ http.ResponseWriter, _ *http.Request, register *File) (Value, int, error) {
		value, err := register.Read()
		if err != nil || value == (Value{}) { // a probe makes no files for a register that is missing
			return value, http.StatusInternalServerError, err
		}
		return value, http.StatusInsufficientStorage, register.Probe()
	})
	return mux
}

func parseSwap(w http.ResponseWriter, r *http.Request) (old, next Value, err error) {
	old.Origin = r.URL.Query().Get("origin")
	if old.Epoch, err = strconv.ParseUint(r.URL.Query().Get("epoch"), 10, 64); err != nil {
		return old, next, fmt.Errorf("epoch: %w", err)
	}
	body, err := web.ReadBody(w, r, maxValueBytes)
	if err != nil {
		return old, next, err
	}
	defer body.Release()
	next, err = decode(body.Bytes)
	return old, next, err
}

func isFull(dir string) bool {
	registers, _ := fs.Glob(os.DirFS(dir), "*.json") // the pattern is sound
	return len(registers) >= maxRegisters
}
