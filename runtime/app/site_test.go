package app_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/witness"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

var must = testkit.Must

// securedSite is a pair of the till app and its witness, in this process, with TLS and tokens.
type securedSite struct {
	t         *testing.T
	ctx       context.Context
	dir       string
	authority *devca.Authority
	hashes    secure.TokenFile
	anonymous secure.Credentials

	witness, log        string
	listen, admin, http []string // the primary's, and the backup's
}

func newSecuredSite(t *testing.T) *securedSite {
	s := &securedSite{t: t, dir: filepath.Join(t.TempDir(), "site"), log: filepath.Join(t.TempDir(), "log")}
	var err error
	s.authority, err = devca.Create(s.dir)
	must(t, err)
	s.hashes = secure.TokenFile(filepath.Join(s.dir, "tokens.yaml"))
	s.anonymous, err = (&secure.Flags{CA: filepath.Join(s.dir, "ca.pem")}).Client()
	must(t, err)
	return s
}

func (s *securedSite) issue(kind secure.Kind, pair string, scopes secure.Scopes) *secure.Flags {
	flags, err := s.authority.Issue(rand.Text(), secure.Identity{Kind: kind, Pair: pair, Scopes: scopes})
	must(s.t, err)
	return &flags
}

func (s *securedSite) certificate(kind secure.Kind, pair string, scopes secure.Scopes) secure.Credentials {
	credentials, err := s.issue(kind, pair, scopes).Client()
	must(s.t, err)
	return credentials
}

func (s *securedSite) token(name string, scopes secure.Scopes) secure.Credentials {
	token, err := s.hashes.New(name, scopes)
	must(s.t, err)
	return secure.Credentials{TLS: s.anonymous.TLS, Token: token}
}

// start gives the companions to the backup.
func (s *securedSite) start(companions ...app.Extension) {
	group, ctx := launch.NewGroup(s.t.Context(), io.Discard)
	s.t.Cleanup(group.Close)
	addresses, err := group.Addresses(7)
	must(s.t, err)
	s.ctx, s.listen, s.admin, s.http, s.witness = ctx, addresses[:2], addresses[2:4], addresses[4:6], addresses[6]
	log, err := os.Create(s.log)
	must(s.t, err)
	var running sync.WaitGroup
	s.t.Cleanup(func() { running.Wait(); log.Close() })
	run := func(serve func() error) {
		running.Go(func() {
			if err := serve(); err != nil {
				s.t.Error(err)
			}
		})
	}
	witnessLog := slog.New(slog.NewTextHandler(log, nil))
	security, err := s.issue(secure.KindWitness, "", 0).Server(ctx, witnessLog)
	must(s.t, err)
	run(func() error {
		return witness.Serve(ctx, filepath.Join(s.dir, "witness"), s.witness, security, witnessLog)
	})
	operator := s.token("starter", secure.Read)
	for i, own := range [][]app.Extension{nil, companions} {
		tls := s.issue(secure.KindNode, "till", 0)
		run(func() error {
			return app.Run(ctx, func() *till.Handlers { return new(till.Handlers) }, []string{
				"--data", filepath.Join(s.dir, fmt.Sprint("node", i)), "--listen", s.listen[i], "--peer", s.listen[1-i], "--witness", s.witness,
				"--admin", s.admin[i], "--http", s.http[i], "--timeout", "5s", "--log-level", "debug", fmt.Sprint("--bootstrap=", i == 0),
				"--tls-ca", tls.CA, "--tls-cert", tls.Cert, "--tls-key", tls.Key, "--token-hashes", string(s.hashes),
			}, log, own...)
		})
		primary := launch.Node{Name: "the pair", Admin: admin.Node{Address: s.admin[0], Credentials: operator}}
		must(s.t, primary.Await(ctx, func(status admin.Status) bool { return status.Role == admin.Primary && status.Paired == (i == 1) }))
	}
}

// open makes a request such as "GET /status".
func (s *securedSite) open(as secure.Credentials, address, line, body string) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := as.NewRequest(s.ctx, method, address, path, strings.NewReader(body))
	must(s.t, err)
	once := as.Transport()
	once.DisableKeepAlives = true
	return once.RoundTrip(request)
}

// ask returns the status and the body, or else the error.
func (s *securedSite) ask(as secure.Credentials, address, line, body string) string {
	response, err := s.open(as, address, line, body)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (s *securedSite) expect(as secure.Credentials, address, line, body, want string) {
	s.t.Helper()
	if got := s.ask(as, address, line, body); !strings.HasPrefix(got, want) {
		s.t.Errorf("%s: got %.300s, want %s", line, got, want)
	}
}
