package admin_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestACommandsOutcomeIsUnknownUnlessItWasRefusedOrNeverSent(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/commands/Refused":
			w.WriteHeader(http.StatusUnprocessableEntity)
		case "/commands/CutShort":
			w.Header().Set("Content-Length", "10")
		case "/commands/Unanswered":
			giveUp()
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	expect := func(ctx context.Context, command string, unknown bool) {
		_, err := admin.Node{Address: server.Listener.Addr().String()}.Run(ctx, command, "", nil)
		if err == nil || errors.Is(err, admin.ErrOutcomeUnknown) != unknown {
			t.Errorf("%s: got error %v", command, err)
		}
	}
	expect(t.Context(), "Refused", false)
	expect(t.Context(), "CutShort", true)
	expect(ctx, "Unanswered", true)
	server.Close()
	expect(t.Context(), "NeverSent", false)
}
