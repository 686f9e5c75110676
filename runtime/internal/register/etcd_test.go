package register_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

var plain register.EtcdAccess

func TestPairsFailOverOnOneEtcdThatHasLostItsLeader(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := startCluster(t, 3, "http://")
	awaitRead(c.ctx, t, openEtcd(t, "any", plain, c.clients...))
	leader := c.leader()
	witness := "--witness=etcd://" + strings.Join(c.from(leader), ",") + "/tandem"
	var pairs [4]launch.Pair
	for i := range pairs {
		var err error
		pairs[i], err = c.group.NewPair(fmt.Sprint("pair", i), dir, os.Args[0], "node", witness, "--timeout=2s", "--log-level=warn")
		must(t, err)
		must(t, pairs[i].Start(c.ctx))
	}
	addToEach := func(round int64) {
		for i, pair := range pairs {
			adds, err := counter.Adds.Connect(c.ctx, pair.Addresses(), client.Options{})
			must(t, err)
			total, err := adds.Add(c.ctx, &counter.Add{Name: "n", Amount: int64(i + 1)})
			adds.Close()
			if err != nil || total.Value != round*int64(i+1) {
				t.Fatalf("in round %d, pair %d has %v, error %v", round, i, total, err)
			}
		}
	}
	addToEach(1)
	var killed []*launch.Node
	for _, pair := range pairs {
		primary, _, err := pair.Roles(c.ctx)
		must(t, err)
		killed = append(killed, primary)
	}
	c.members[leader].Kill()
	for _, primary := range killed {
		primary.Kill()
	}
	addToEach(2)
	for _, node := range killed {
		must(t, node.Start())
	}
	for _, pair := range pairs {
		must(t, pair.Compare(c.ctx))
	}
	// In etcd 3.4, a quorum read that an election drops holds up that member's later ones for seven seconds. A node
	// turns to another member, but etcdctl gives up. The keys predate the election, so any member's own copy has them.
	if keys := strings.Fields(c.control("get", "--consistency=s", "--prefix", "--keys-only", "/")); !slices.Equal(keys, []string{"/tandem/pair0", "/tandem/pair1", "/tandem/pair2", "/tandem/pair3"}) {
		t.Errorf("etcd has the keys %q", keys)
	}

	c.members[(leader+1)%3].Kill()
	if got, err := openEtcd(t, "pair0", plain, c.clients...).Read(); err == nil {
		t.Errorf("one member of three answered alone, with %+v", got)
	}
	addToEach(3)
}

// intercept passes calls to a member, but gives each transaction to a function instead, and hangs up.
func intercept(t *testing.T, member string, take func(land func())) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: member})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v3/kv/txn" {
			proxy.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		take(func() {
			answer := httptest.NewRecorder()
			if proxy.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), r.Method, r.URL.Path, bytes.NewReader(body))); answer.Code != http.StatusOK {
				t.Errorf("etcd answered %s", answer.Body)
			}
		})
		panic(http.ErrAbortHandler)
	})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestEtcdsAnswersMayBeLostOrFalse(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 1, "http://")
	member, none := c.clients[0], register.Value{}
	awaitRead(c.ctx, t, openEtcd(t, "any", plain, member))

	t.Run("a swap with no answer is unknown, and may land late", func(t *testing.T) {
		held := make(chan func(), 1)
		direct, delayed := openEtcd(t, "late", plain, member), openEtcd(t, "late", plain, intercept(t, member, func(land func()) { held <- land }))
		for _, step := range []struct{ old, next, rival, want register.Value }{
			{none, value(1, "a"), value(1, "b"), value(1, "b")},
			{value(1, "b"), value(2, "a"), none, value(2, "a")},
			{value(2, "a"), value(3, "a"), value(3, "b"), value(3, "b")},
		} {
			if got, err := delayed.Swap(step.old, step.next); err == nil {
				t.Fatalf("it gave %+v", got)
			}
			swap(c.ctx, t, direct, step.old, step.rival)
			if (<-held)(); awaitRead(c.ctx, t, direct) != step.want {
				t.Fatalf("after %+v it holds %+v", step, awaitRead(c.ctx, t, direct))
			}
		}
	})
	t.Run("another member tells what became of it", func(t *testing.T) {
		r := openEtcd(t, "lost", plain, intercept(t, member, func(land func()) { land() }), member)
		if got, err := r.Swap(none, value(1, "a")); err != nil || got != value(1, "a") {
			t.Errorf("got %+v, error %v", got, err)
		}
	})
	t.Run("a silent member is tried once", func(t *testing.T) {
		asked := make(chan struct{}, 8)
		r := openEtcd(t, "lost", plain, serve(t, func(_ http.ResponseWriter, r *http.Request) {
			asked <- struct{}{}
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}), member)
		for range 3 {
			if got, err := r.Read(); err != nil || got != value(1, "a") || len(asked) != 1 {
				t.Errorf("got %+v, error %v, having asked %d times", got, err, len(asked))
			}
		}
	})
	t.Run("only its own cluster can say that a register is missing", func(t *testing.T) {
		answers := make(chan string, 1)
		r := openEtcd(t, "p", plain, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, <-answers) }))
		for _, step := range [][2]string{
			{`{}`, "not etcd's"}, {`<html>`, "not etcd's"}, {strings.Repeat(" ", 1<<20), "over 64 KiB"},
			{`{"header":{"cluster_id":"1"}}`, "<nil>"}, {`{"header":{"cluster_id":"2"}}`, "a member of cluster 2"},
		} {
			answers <- step[0]
			if _, err := r.Read(); !strings.Contains(fmt.Sprint(err), step[1]) {
				t.Errorf("%.40q gave error %v", step[0], err)
			}
		}
	})
}

func TestEtcdWithTLSAndPasswords(t *testing.T) {
	t.Parallel()
	issue := func(authority *devca.Authority, name string, kind secure.Kind) secure.Flags {
		files, err := authority.Issue(name, secure.Identity{Kind: kind, Pair: "p"})
		must(t, err)
		return files
	}
	ours, err := devca.Create(t.TempDir())
	must(t, err)
	theirs, err := devca.Create(t.TempDir())
	must(t, err)
	// The gateway is itself a client of its member, with the member's certificate.
	server, node, stranger := issue(ours, "etcd", secure.KindNode), issue(ours, "a", secure.KindNode), issue(theirs, "a", secure.KindNode)
	serverFlags := []string{"--cert-file", server.Cert, "--key-file", server.Key}
	refused := func(t *testing.T, c *cluster, name string, access register.EtcdAccess, want string) {
		t.Helper()
		got, err := openEtcd(t, name, access, c.clients...).Swap(register.Value{}, value(1, "x"))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("with %+v got %+v, error %v; want %q", access, got, err, want)
		}
	}

	t.Run("certificates", func(t *testing.T) {
		t.Parallel()
		c := startCluster(t, 1, "https://", append([]string{"--client-cert-auth", "--trusted-ca-file", server.CA}, serverFlags...)...)
		r := openEtcd(t, "p", register.EtcdAccess{CA: node.CA, Cert: node.Cert, Key: node.Key}, c.clients...)
		if got := swap(c.ctx, t, r, register.Value{}, value(1, "a")); got != value(1, "a") {
			t.Errorf("got %+v", got)
		}
		for _, access := range []register.EtcdAccess{plain, {CA: node.CA}, {CA: node.CA, Cert: stranger.Cert, Key: stranger.Key}} {
			refused(t, c, "p", access, "etcd at")
		}
		refused(t, c, "p", register.EtcdAccess{CA: stranger.CA, Cert: node.Cert, Key: node.Key}, "unknown authority")
	})

	t.Run("passwords", func(t *testing.T) {
		t.Parallel()
		c := startCluster(t, 1, "https://", append([]string{"--bcrypt-cost=4"}, serverFlags...)...)
		anonymous := register.EtcdAccess{CA: node.CA}
		awaitRead(c.ctx, t, openEtcd(t, "p", anonymous, c.clients...))
		access := register.EtcdAccess{CA: node.CA, User: "p", PasswordFile: filepath.Join(t.TempDir(), "password")}
		must(t, os.WriteFile(access.PasswordFile, []byte("hunter2\r\n"), 0o600))
		r := openEtcd(t, "p", access, c.clients...)
		_, err := r.Read() // while authentication is still off
		must(t, err)
		for _, line := range slices.Concat(
			[]string{"user add root:top", "user grant-role root root", "role add p"}, documentedGrants(t, "p"),
			[]string{"role grant-permission p read /tandem/viewed", "user add p:hunter2", "user grant-role p p", "auth enable"},
		) {
			c.control(append(strings.Fields(line), "--cacert", node.CA)...)
		}
		for _, own := range []*register.Etcd{r, openEtcd(t, "p.12", access, c.clients...)} {
			_, err := own.Swap(register.Value{}, value(1, "a"))
			must(t, errors.Join(err, own.Probe()))
		}
		refused(t, c, "p", anonymous, "give --etcd-user")
		refused(t, c, "p2", access, "grant-permission ROLE readwrite /tandem/p2")
		viewed := openEtcd(t, "viewed", access, c.clients...)
		_, err = viewed.Read()
		must(t, err)
		wantError(t, viewed.Probe(), "readwrite /tandem/viewed")

		// A new password ends the old one's tokens.
		must(t, os.WriteFile(access.PasswordFile, []byte("hunter3"), 0o600))
		refused(t, c, "p", access, "logging in as p: etcdserver: authentication failed")
		c.controlWithInput("hunter3\n", "user", "passwd", "p", "--interactive=false", "--user=root:top", "--cacert", node.CA)
		if got, err := r.Swap(value(1, "a"), value(2, "b")); err != nil || got != value(2, "b") {
			t.Errorf("got %+v, error %v", got, err)
		}
	})
}

// documentedGrants returns the manual's grants, as arguments of etcdctl, for a pair and a role of one name.
func documentedGrants(t *testing.T, pair string) (grants []string) {
	manual, err := os.ReadFile("../../../docs/etcd.md")
	must(t, err)
	for line := range strings.Lines(string(manual)) {
		if strings.HasPrefix(line, "etcdctl role grant-permission") {
			grants = append(grants, strings.ReplaceAll(strings.TrimPrefix(line, "etcdctl "), "shop", pair))
		}
	}
	return grants
}

func TestAnEtcdWithItsGatewayOffIsExplained(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "etcd.yaml")
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(2)
	must(t, err)
	must(t, os.WriteFile(config, fmt.Appendf(nil, `{data-dir: %q, logger: zap, log-level: error, listen-client-urls: "http://%s",
		advertise-client-urls: "http://%[2]s", listen-peer-urls: "http://%s"}`, config+".data", addresses[0], addresses[1]), 0o600))
	_, err = group.Start("etcd", nil, findEtcd(t), "--config-file", config)
	must(t, err)
	r := openEtcd(t, "p", plain, addresses[0])
	must(t, launch.Until(ctx, "an answer", func() bool {
		_, err = r.Read()
		return err == nil || strings.Contains(err.Error(), "status")
	}))
	if err == nil {
		t.Skip("this version of etcd turns its gateway on by itself")
	}
	wantError(t, err, "set enable-grpc-gateway to true")
}

func TestEtcdURLs(t *testing.T) {
	for text, want := range map[string]string{
		"etcd://a,b:1,10.0.0.3/t":                   "{[a:2379 b:1 10.0.0.3:2379] /t}",
		"etcd://:1,[::1],[::1]:2/x/y.z/":            "{[127.0.0.1:1 [::1]:2379 [::1]:2] /x/y.z}",
		"etcd://a/":                                 "followed by a prefix",
		"etcd://a//t":                               "followed by a prefix",
		"etcd://a/" + strings.Repeat("t", 256):      "followed by a prefix",
		"etcd://a,/t":                               `"" is not HOST`,
		"etcd://a:0/t":                              `"a:0" is not HOST`,
		"etcd://a, b/t":                             `" b" is not HOST`,
		"etcd://::1/t":                              `"::1" is not HOST`,
		"etcd://a/t?password=x":                     "--etcd-password-file",
		"etcd://" + strings.Repeat("a,", 9) + "a/t": "at most 9",
	} {
		if got, err := register.ParseEtcdURL(text); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%.40s: got %v, error %v; want %s", text, got, err, want)
		}
	}
}

func FuzzEtcdURL(f *testing.F) {
	f.Add("etcd://a,:1,[::1]:2/x/y")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := register.ParseEtcdURL(text)
		if err != nil {
			return
		}
		for _, member := range parsed.Members {
			if u, err := url.Parse("http://" + member + "/v3"); err != nil || u.Host != member || u.Path != "/v3" {
				t.Errorf("the member %q gives %v, error %v", member, u, err)
			}
		}
	})
}
