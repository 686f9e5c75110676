package secure_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

func TestBeyondLoopbackNeedsTLSAndAuthentication(t *testing.T) {
	file, token := newTokenFile(t)
	own := issue(t, t.TempDir(), secure.KindServer)
	for flags, want := range map[secure.Flags]string{
		{}: "would let anybody in", {Cert: own.Cert, Key: own.Key}: "would let anybody in", {CA: own.CA}: "would let anybody in",
		{TokenHashes: string(file)}: "tokens would reach it in clear",
	} {
		server, err := flags.Server(t.Context(), quiet)
		must(t, err)
		_, err = server.Listen(t.Context(), "0.0.0.0:0")
		expectError(t, err, want)
		expectError(t, err, "or --insecure")
	}
	const elsewhere = "node.invalid:7400"
	expectError(t, secure.Credentials{Token: token}.Check(elsewhere), "give --tls-ca, or --insecure")
	must(t, secure.Credentials{Token: token}.Check("localhost:7400"))
	must(t, secure.Credentials{Token: token, Insecure: true}.Check(elsewhere))
	must(t, secure.Credentials{Token: token, TLS: new(tls.Config)}.Check(elsewhere))
}

// issue makes an authority too.
func issue(t *testing.T, dir string, kind secure.Kind) secure.Flags {
	authority, err := devca.Create(dir)
	must(t, err)
	flags, err := authority.Issue("own", secure.Identity{Kind: kind, Pair: "shop"})
	must(t, err)
	return flags
}

// serve returns what shakes hands with a new server, which it dials by a name.
func serve(t *testing.T, flags secure.Flags) (*secure.Server, func(as secure.Credentials, name string) error) {
	server, err := flags.Server(t.Context(), quiet)
	must(t, err)
	listener, err := server.Listen(t.Context(), ":0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return server, func(as secure.Credentials, name string) error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		must(t, err)
		defer conn.Close()
		secured, err := as.Encrypt(t.Context(), conn, name+":1")
		if err == nil {
			_, err = io.ReadAll(secured)
		}
		return err
	}
}

func TestACallerChecksWhomItHasReached(t *testing.T) {
	flags := issue(t, t.TempDir(), secure.KindNode)
	server, call := serve(t, flags)
	stranger, _ := serve(t, issue(t, t.TempDir(), secure.KindNode))
	must(t, call(server.Calling(secure.KindNode, "shop"), "anywhere.invalid"))
	must(t, call(server.Calling(secure.KindNode, ""), "localhost"))
	expectError(t, call(server.Calling(secure.KindNode, ""), "anywhere.invalid"), "not anywhere.invalid")
	expectError(t, call(server.Calling(secure.KindNode, "bank"), "localhost"), "is for tandem://node/shop, not tandem://node/bank")
	expectError(t, call(server.Calling(secure.KindWitness, ""), "localhost"), "not tandem://witness")
	expectError(t, call(stranger.Calling(secure.KindNode, "shop"), "localhost"), "unknown authority")
	old, err := flags.Client()
	must(t, err)
	old.TLS.MinVersion, old.TLS.MaxVersion = tls.VersionTLS12, tls.VersionTLS12
	expectError(t, call(old, "localhost"), "protocol version")
}

func TestCertificatesAreReloaded(t *testing.T) {
	before, after := issue(t, t.TempDir(), secure.KindNode), issue(t, t.TempDir(), secure.KindNode)
	server, call := serve(t, before)
	old, err := before.Client()
	must(t, err)
	renewed, err := after.Client()
	must(t, err)
	must(t, call(old, "localhost"))
	for from, to := range map[string]string{after.CA: before.CA, after.Cert: before.Cert, after.Key: before.Key} {
		must(t, os.Rename(from, to))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ; call(renewed, "localhost") != nil; time.Sleep(20 * time.Millisecond) {
		must(t, ctx.Err())
	}
	must(t, call(server.Calling(secure.KindNode, "shop"), "localhost"))
	expectError(t, call(old, "localhost"), "unknown authority")
}

func TestAnOldCertificateIsWarnedOfAndThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		flags := issue(t, t.TempDir(), secure.KindNode)
		warningsAfter := func(wait time.Duration) (int, error) {
			time.Sleep(wait) // of the bubble's own clock
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			var log strings.Builder
			_, err := flags.Server(ctx, slog.New(slog.NewTextHandler(&log, nil)))
			<-ctx.Done()
			synctest.Wait()
			return strings.Count(log.String(), "needs renewing"), err
		}
		for want, wait := range []time.Duration{300 * day, 40 * day} {
			if got, err := warningsAfter(wait); err != nil || got != want {
				t.Errorf("got %d warnings, error %v; want %d", got, err, want)
			}
		}
		_, err := warningsAfter(30 * day)
		expectError(t, err, "expired at")
	})
}

func TestAnAcceptedConnectionIsNeverEvicted(t *testing.T) {
	flags := issue(t, t.TempDir(), secure.KindNode)
	server, err := flags.Server(t.Context(), quiet)
	must(t, err)
	listener, err := server.Listen(t.Context(), ":0")
	must(t, err)
	defer listener.Close()
	for range 100 {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		must(t, err)
		_, err = server.Calling(secure.KindNode, "shop").Encrypt(t.Context(), conn, "localhost:1")
		must(t, err)
		runtime.Gosched() // the race is likeliest when the server's side is already waiting
		accepted, err := listener.Accept()
		must(t, err)
		if secure.Evict(listener) {
			t.Fatal("the listener closed a connection that it had given away")
		}
		must(t, errors.Join(accepted.Close(), conn.Close()))
	}
}

func TestANodeLoadsNoCertificateThatItsPeerWouldRefuse(t *testing.T) {
	own, other := issue(t, t.TempDir(), secure.KindNode), issue(t, t.TempDir(), secure.KindNode)
	_, err := (&secure.Flags{Cert: own.Cert, Key: own.Key, CA: other.CA}).Server(t.Context(), quiet)
	expectError(t, err, "is of no use to a node with --tls-ca "+other.CA)
	expectError(t, err, "unknown authority")

	pair, err := tls.LoadX509KeyPair(own.Cert, own.Key)
	must(t, err)
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		pair.Leaf.ExtKeyUsage = []x509.ExtKeyUsage{usage}
		selfSigned, err := x509.CreateCertificate(rand.Reader, pair.Leaf, pair.Leaf, pair.Leaf.PublicKey, pair.PrivateKey)
		must(t, err)
		must(t, os.WriteFile(own.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: selfSigned}), 0o600))
		_, err = (&secure.Flags{Cert: own.Cert, Key: own.Key, CA: own.Cert}).Server(t.Context(), quiet)
		expectError(t, err, "needs both serverAuth and clientAuth")
	}
}
