package commands

import (
	"encoding/pem"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"

	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// front is a reverse proxy, whose address outlasts the server's.
type front struct {
	*httptest.Server
	target   atomic.Pointer[url.URL]
	failures chan struct{}
}

func newFront(c terminal) *front {
	f := &front{failures: make(chan struct{}, 1)}
	f.aim(c)
	f.Server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(f.target.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			w.WriteHeader(http.StatusBadGateway)
			select {
			case f.failures <- struct{}{}:
			default:
			}
		},
	})
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	c.Cleanup(f.Close)
	return f
}

func (f *front) aim(c terminal) {
	target, err := url.Parse(c.server.Console)
	c.must(err)
	f.target.Store(target)
}

func testSecurity(c terminal) {
	hashes := filepath.Join(c.dir, "hashes")
	token, err := secure.TokenFile(hashes).New("dispatcher", secure.All)
	c.must(err)
	guard, err := (&secure.Flags{TokenHashes: hashes}).Server(c.Context(), slog.New(slog.DiscardHandler))
	c.must(err)
	f := newFront(c)
	f.Config.Handler = web.Require(guard, secure.Read, f.Config.Handler)
	f.StartTLS()
	c.write("token", string(token)+"\n")
	c.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})))

	status := "status --server " + f.URL
	c.fail(status+" --token-file token", "--tls-ca")
	c.fail(status+" --tls-ca ca.pem", "--token-file")
	c.run(status+" --tls-ca ca.pem --token-file token", "Vehicles")
}
