package register_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/runtime/internal/register"
)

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
