package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
)

const (
	postTimeout    = 15 * time.Second
	lookupTimeout  = time.Second
	maxAnswerBytes = 64 << 10
)

// newClient follows no redirect, which would turn a POST into a GET and call the alert taken.
func newClient(proxies *httpproxy.Config, lookUp lookup) *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}
	return &http.Client{
		Timeout:       postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: chooseProxy(proxies, lookUp), DialContext: dialer.DialContext, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxAnswerBytes,
		},
	}
}

type lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)

// chooseProxy checks a webhook's addresses itself if there is a proxy, since the dialer then sees only the proxy's.
// A name that only the proxy can look up is left to the proxy's own rules.
func chooseProxy(config *httpproxy.Config, lookUp lookup) func(*http.Request) (*url.URL, error) {
	proxyFor := config.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) {
		proxy, err := proxyFor(request.URL)
		if proxy == nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(request.Context(), lookupTimeout)
		defer cancel()
		addresses, _ := lookUp(ctx, "ip", request.URL.Hostname())
		if slices.ContainsFunc(addresses, isLinkLocal) {
			return nil, errLinkLocal
		}
		return proxy, nil
	}
}

var errLinkLocal = errors.New("a webhook may not have a link-local address")

func isLinkLocal(address netip.Addr) bool { return address.Unmap().IsLinkLocalUnicast() }

// checkAddress keeps webhooks from the addresses at which clouds serve a machine's credentials.
func checkAddress(address string) error {
	at, err := netip.ParseAddrPort(address)
	if err == nil && isLinkLocal(at.Addr()) {
		return errLinkLocal
	}
	return nil
}

// post sends the headers of the Standard Webhooks specification. Its errors leave out the URL, which may hold a secret.
func post(ctx context.Context, client *http.Client, signer *signer, target fleet.Target, alert report.Alert) error {
	body, err := json.Marshal(alert)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.URL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", alert.ID)
	request.Header.Set("Webhook-Timestamp", now)
	if target.Secret != "" {
		request.Header.Set("Webhook-Signature", signer.sign(target.Secret, alert.ID, now, body))
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		signer.noteRefusal()
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
