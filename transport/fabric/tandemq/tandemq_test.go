package tandemq

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/fabric"
)

func TestARefusedScopeIsDenied(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":"this needs the scope write"}`, http.StatusForbidden)
	}))
	defer server.Close()
	topic, err := fabric.Parse("tandemq://"+server.Listener.Addr().String()+"/orders", Driver())
	testkit.Must(t, err)
	_, err = topic.NewWriter(t.Context(), "p")
	if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), "scope write") {
		t.Errorf("got %v", err)
	}
}
