package register_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/secure"
)

func value(epoch uint64, primary string) register.Value {
	return register.Value{Cluster: "c", Origin: "o", Epoch: epoch, Primary: register.Member{Folder: primary, Incarnation: "i"}}
}

func serve(t *testing.T, dir string) string {
	server := httptest.NewServer(register.Handler(dir, nil, slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestOneSwapWinsEachEpoch(t *testing.T) {
	dir := t.TempDir()
	address := serve(t, dir)
	var current register.Value
	for epoch := uint64(1); epoch <= 10; epoch++ {
		rivals := []register.Register{register.NewFile(dir, "p"), register.NewFile(dir, "p"), register.NewRemote(address, "p", secure.Credentials{}), register.NewRemote(address, "p", secure.Credentials{})}
		seen := make([]register.Value, len(rivals))
		var swaps sync.WaitGroup
		for i, rival := range rivals {
			swaps.Go(func() { seen[i], _ = rival.Swap(current, value(epoch, fmt.Sprint(i))) }) // an error leaves the outcome unknown
		}
		swaps.Wait()
		var err error
		if current, err = register.NewFile(dir, "p").Read(); err != nil || current.Epoch != epoch {
			t.Fatalf("the register holds %+v, error %v", current, err)
		}
		for i, v := range seen {
			if v != current && v != (register.Value{}) {
				t.Fatalf("rival %d was told %+v, and the register holds %+v", i, v, current)
			}
		}
	}
	stranger := current
	stranger.Origin = "another"
	if got, err := register.NewFile(dir, "p").Swap(stranger, value(11, "x")); err != nil || got != current {
		t.Errorf("a swap meant for another register gave %+v, error %v", got, err)
	}
}

func TestADamagedRegisterIsNotTakenForAMissingOne(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"", "{}", `{"version":2}`, `{"version":1,"epoch":3}`} {
		if err := os.WriteFile(filepath.Join(dir, "p.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := register.NewFile(dir, "p").Swap(register.Value{}, value(1, "a")); err == nil || !strings.Contains(err.Error(), "p.json") {
			t.Errorf("%q gave %+v, error %v", content, got, err)
		}
	}
}

func TestBadRequestsStoreNothing(t *testing.T) {
	dir := t.TempDir()
	handler := register.Handler(filepath.Join(dir, "registers"), nil, slog.New(slog.DiscardHandler))
	const good = `{"version":1,"cluster":"c","origin":"o","epoch":1,"primary":{"folder":"f"}}`
	for target, body := range map[string]string{"..%2Fescaped?epoch=0": good, "p": good, "q?epoch=0": "{", "r?epoch=0": strings.Repeat(" ", 1<<20) + good} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPut, "/v1/registers/"+target, strings.NewReader(body)))
		if stored, _ := os.ReadDir(dir); response.Code != http.StatusBadRequest || len(stored) > 0 {
			t.Errorf("%s got status %d, and left %v", target, response.Code, stored)
		}
	}
}
