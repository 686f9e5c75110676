package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
)

// The signature was made by: printf 'x-1.1700000000.{}' | openssl dgst -sha256 -hmac secret -binary | base64
func TestSign(t *testing.T) {
	for _, secret := range []string{"secret", "whsec_c2VjcmV0"} {
		if got := new(signer).sign(secret, "x-1", "1700000000", []byte("{}")); got != "v1,INmqL2CK+g9sH106uHlqyxfcWSnXIXzzghYguVLMQ/8=" {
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
	if err := post(t.Context(), newClient(new(httpproxy.Config), nil), new(signer), fleet.Target{URL: server.URL}, report.Alert{}); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got error %v", err)
	}
}

func TestAnErrorDoesNotShowTheURLsSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	if err := post(t.Context(), newClient(new(httpproxy.Config), nil), new(signer), fleet.Target{URL: server.URL + "/hush?key=hush"}, report.Alert{}); err == nil || strings.Contains(err.Error(), "hush") {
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

func TestEachReadingOfASecretIsServed(t *testing.T) {
	anyOfTheList := func(header, want string) bool { return slices.Contains(strings.Split(header, " "), want) } // as the libraries do
	wholeHeader := func(header, want string) bool { return header == want }
	for _, c := range []struct {
		secret, key string
		accepts     func(header, want string) bool
		refusals    int
	}{
		{"whsec_c2VjcmV0cw==", "secrets", wholeHeader, 0},
		{"whsec_c2VjcmV0cw", "secrets", wholeHeader, 0},
		{"c2VjcmV0cw==", "secrets", anyOfTheList, 1},
		{"c2VjcmV0cw", "secrets", anyOfTheList, 1},
		{"c2VjcmV0cw", "c2VjcmV0cw", wholeHeader, 0},
		{"not base64!", "not base64!", wholeHeader, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mac := hmac.New(sha256.New, []byte(c.key))
			fmt.Fprintf(mac, "%s.%s.", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"))
			_, _ = io.Copy(mac, r.Body)
			if !c.accepts(r.Header.Get("Webhook-Signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		client, signer := newClient(new(httpproxy.Config), nil), new(signer)
		for attempt := range 4 {
			err := post(t.Context(), client, signer, fleet.Target{URL: server.URL, Secret: c.secret}, report.Alert{ID: "x-1"})
			if (err != nil) != (attempt < c.refusals) {
				t.Errorf("the secret %q, for the key %q: attempt %d gave error %v", c.secret, c.key, attempt, err)
			}
		}
		server.Close()
	}
}

func TestTheEnvironmentsProxyIsUsed(t *testing.T) {
	asked := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "direct.invalid")
	client := newClient(httpproxy.FromEnvironment(), func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "local.invalid" {
			return []netip.Addr{netip.MustParseAddr("fe80::1")}, nil
		}
		return nil, errors.New("only the proxy knows it")
	})
	errDirect := errors.New("it did not dial the proxy")
	client.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != proxy.Listener.Addr().String() {
			return nil, errDirect
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	for url, want := range map[string]string{
		"http://hook.invalid/a": "POST hook.invalid", "https://hook.invalid/a": "CONNECT hook.invalid:443",
		"https://direct.invalid/a": errDirect.Error(), "http://local.invalid/a": errLinkLocal.Error(),
	} {
		got := fmt.Sprint(post(t.Context(), client, new(signer), fleet.Target{URL: url}, report.Alert{}))
		if len(asked) > 0 {
			got = <-asked
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
