package webhook

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
)

// The signature was made by: printf 'x-1.1700000000.{}' | openssl dgst -sha256 -hmac secret -binary | base64
func TestSign(t *testing.T) {
	for _, secret := range []string{"secret", "whsec_c2VjcmV0"} {
		if got := sign(secret, "x-1", "1700000000", []byte("{}")); got != "v1,INmqL2CK+g9sH106uHlqyxfcWSnXIXzzghYguVLMQ/8=" {
			t.Errorf("%s: got %s", secret, got)
		}
	}
}

func TestARedirectIsNotTaking(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/elsewhere" {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}
	}))
	defer server.Close()
	if err := post(t.Context(), newClient(), fleet.Target{URL: server.URL}, report.Alert{}); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got error %v", err)
	}
}

func TestAnErrorDoesNotShowTheURLsSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	if err := post(t.Context(), newClient(), fleet.Target{URL: server.URL + "/hush?key=hush"}, report.Alert{}); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("got error %v", err)
	}
}

func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for address, allowed := range map[string]bool{"169.254.1.1:80": false, "[::ffff:169.254.1.1]:80": false, "[fe80::1%eth0]:80": false, "10.0.0.1:80": true} {
		if err := checkAddress(address); (err == nil) != allowed {
			t.Errorf("%s: got error %v", address, err)
		}
	}
}
