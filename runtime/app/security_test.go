package app_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/secure"
)

const peek = "POST /channels/orders/Peek"

func TestEveryRouteNeedsItsScope(t *testing.T) {
	s, foreign := newSecuredSite(t), newSecuredSite(t)
	holders := map[secure.Scopes]secure.Credentials{
		secure.Read: s.token("reader", secure.Read), secure.Write: s.token("writer", secure.Write), secure.Admin: s.certificate(secure.KindClient, "till", secure.Admin),
	}
	outsider := foreign.certificate(secure.KindClient, "till", secure.All)
	outsider.TLS.RootCAs = s.anonymous.TLS.RootCAs
	strangers := []secure.Credentials{
		s.anonymous, outsider, {TLS: s.anonymous.TLS, Token: foreign.token("all", secure.All).Token},
		s.certificate(secure.KindClient, "other", secure.All), s.certificate(secure.KindNode, "other", 0),
	}
	s.start()
	for _, route := range []struct {
		address, line, body string
		needs               secure.Scopes
		want                string
	}{
		{s.http[1], "POST /channels/orders/Deposit", `{"amount":5}`, secure.Write, `200 {"amount":5}`},
		{s.http[1], "POST /channels/balances?ack=0:0", "", secure.Write, "204"},
		{s.http[1], peek, "", secure.Read, `200 {"amount":5}`},
		{s.http[0], "GET /channels/balances?follow=false", "", secure.Read, `200 {"position"`},
		{s.admin[0], "GET /status", "", secure.Read, "200"},
		{s.admin[0], "GET /a-page-to-come", "", secure.Read, "404"},
		{s.admin[0], "POST /healthz", "", secure.Admin, "40"},
		{s.admin[0], "POST /snapshot", "", secure.Admin, "204"},
		{s.admin[1], "POST /scrub", "", secure.Admin, "204"},
		{s.admin[1], "POST /switchover", "", secure.Admin, "409"},
		{s.admin[0], "GET /debug/pprof/profile?seconds=0", "", secure.Admin, "400"},
		{s.admin[0], "GET /%64ebug/pprof/profile?seconds=0", "", secure.Admin, "400"},
		{s.admin[1], "GET /dead-letters", "", secure.Admin, "200"},
		{s.admin[1], "POST /dead-letters/1:1/discard", "", secure.Admin, "422"},
	} {
		s.expect(secure.Credentials{Token: holders[secure.Read].Token}, route.address, route.line, "", `400 {"error":"this port speaks TLS`)
		for _, stranger := range strangers {
			s.expect(stranger, route.address, route.line, route.body, "401")
		}
		for scope, holder := range holders {
			if scope != route.needs {
				s.expect(holder, route.address, route.line, route.body, "403")
			}
		}
		s.expect(holders[route.needs], route.address, route.line, route.body, route.want)
	}
	s.expect(s.anonymous, s.http[0], "GET /model", "", "401")
	s.expect(holders[secure.Write], s.http[0], "GET /model", "", "200")
	s.expect(s.anonymous, s.admin[0], "GET /healthz", "", "200")
	s.expect(s.anonymous, s.admin[0], "GET /readyz", "", "200")
	if log, err := os.ReadFile(s.log); err != nil || !strings.Contains(string(log), "turned a client away") || strings.Contains(string(log), "tandem_") {
		t.Errorf("error %v, with the log:\n%s", err, log)
	}
}

func TestABackupNeedsBothAdminAndRead(t *testing.T) {
	s := newSecuredSite(t)
	lacking := []secure.Credentials{s.token("reader", secure.Read|secure.Write), s.token("operator", secure.Admin|secure.Write)}
	both := s.token("backups", secure.Admin|secure.Read)
	s.start()
	for _, path := range []string{cut.DescribePath, cut.HoldPath, cut.ReleasePath, cut.JournalPath} {
		s.expect(s.anonymous, s.admin[0], "POST "+path, "{}", "401")
		for _, holder := range lacking {
			s.expect(holder, s.admin[0], "POST "+path, "{}", "403")
		}
	}
	pair := []admin.Node{{Address: s.admin[0], Credentials: both}, {Address: s.admin[1], Credentials: both}}
	_, err := backup.WriteSystem(t.Context(), io.Discard, [][]admin.Node{pair})
	must(t, err)
}

func TestARegisterIsOnlyForItsPairsNodes(t *testing.T) {
	s, foreign := newSecuredSite(t), newSecuredSite(t)
	s.start()
	ours := register.NewRemote(s.witness, "till", s.certificate(secure.KindNode, "till", 0))
	before, err := ours.Read()
	must(t, err)
	next := before
	next.Epoch++
	outsider, neighbour := foreign.certificate(secure.KindNode, "till", 0), s.certificate(secure.KindNode, "other", 0)
	outsider.TLS.RootCAs = s.anonymous.TLS.RootCAs
	for i, stranger := range []secure.Credentials{
		{}, s.anonymous, s.token("all", secure.All), outsider, neighbour,
		s.certificate(secure.KindClient, "till", secure.All), s.certificate(secure.KindServer, "till", secure.All),
	} {
		theirs := register.NewRemote(s.witness, "till", stranger)
		_, readErr := theirs.Read()
		_, swapErr := theirs.Swap(before, next)
		if want := map[bool]string{true: "speaks TLS", false: "403"}[stranger.TLS == nil]; strings.Count(fmt.Sprint(readErr, swapErr), want) < 2 {
			t.Errorf("stranger %d: got errors %v and %v", i, readErr, swapErr)
		}
	}
	if after, err := ours.Read(); err != nil || after != before {
		t.Errorf("got %+v, error %v", after, err)
	}
	if own, err := register.NewRemote(s.witness, "other", neighbour).Swap(register.Value{}, next); err != nil || own != next {
		t.Errorf("the other pair's own register: got %+v, error %v", own, err)
	}
}

func TestANodeNeedsItsOwnPairsCertificate(t *testing.T) {
	s := newSecuredSite(t)
	for _, tls := range []*secure.Flags{s.issue(secure.KindNode, "till", 0), s.issue(secure.KindClient, "ledger", secure.All)} {
		args := []string{"--data", t.TempDir(), "--listen", ":0", "--tls-ca", tls.CA, "--tls-cert", tls.Cert, "--tls-key", tls.Key}
		if err := app.Run(t.Context(), ledger.NewKeeper, args, io.Discard); !strings.Contains(fmt.Sprint(err), "needs one for tandem://node/ledger") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestACompanionReachesASecuredPairAndItsFilesArePrivate(t *testing.T) {
	s, flooded := newSecuredSite(t), make(chan error, 1)
	operator := s.token("operator", secure.Admin)
	s.start(app.Companion(func(ctx context.Context, self app.Self) error {
		orders, err := till.Orders.Dial(ctx, self.Addresses, self.Options)
		for i := 0; err == nil && i < 3; i++ { // enough to spill
			err = orders.Send(ctx, &till.Flood{Count: 6, Bytes: 1 << 20})
		}
		if err == nil {
			err = orders.Close(ctx)
		}
		flooded <- err
		return nil
	}))
	must(t, <-flooded)
	s.expect(operator, s.admin[0], "POST /snapshot", "", "204")
	if runtime.GOOS == "windows" {
		return // it has no such modes
	}
	must(t, launch.Await(s.ctx, "a file of each kind", func(context.Context) error {
		var seen string
		err := filepath.Walk(s.dir, func(path string, info fs.FileInfo, err error) error {
			if seen += path + "\n"; err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		})
		for _, kind := range []string{"node.json", "lock", "spill/", ".snap", ".log", "witness/till.json", "till.json.proposals", "ca.key", "tokens.yaml"} {
			if !strings.Contains(seen, kind) {
				return fmt.Errorf("there is no %s in:\n%s", kind, seen)
			}
		}
		return err
	}))
}

func TestRevokingATokenEndsItsStream(t *testing.T) {
	s := newSecuredSite(t)
	reader := s.token("reader", secure.Read)
	s.start()
	stream, err := s.open(reader, s.http[0], "GET /channels/balances", "")
	must(t, err)
	defer stream.Body.Close()
	must(t, s.hashes.Revoke("reader"))
	if text, _ := io.ReadAll(stream.Body); !strings.Contains(string(text), "revoked") {
		t.Errorf("the stream ended with %q", text)
	}
	s.expect(reader, s.http[0], peek, "", "401")
}

func TestSlowSilentAndOversizedRequestsKeepNobodyOut(t *testing.T) {
	s := newSecuredSite(t)
	s.start()
	node := s.certificate(secure.KindNode, "till", 0)
	for address, line := range map[string]string{s.http[0]: "GET /model", s.admin[0]: "GET /status", s.witness: "GET /v1/registers/till"} {
		send := func(as secure.Credentials, text string) net.Conn {
			conn, err := new(net.Dialer).DialContext(s.ctx, "tcp", address)
			must(t, err)
			t.Cleanup(func() { conn.Close() })
			secured, err := as.Encrypt(s.ctx, conn, address)
			must(t, err)
			_, err = io.WriteString(secured, text)
			must(t, err)
			return secured
		}
		for range 300 {
			send(secure.Credentials{}, "")
		}
		for range 20 {
			send(s.anonymous, "GET / HTTP/1.1\r\nHost: loc")
		}
		for conn, want := range map[net.Conn]string{
			send(s.anonymous, "GET / HTTP/1.1\r\nPadding: "+strings.Repeat("x", 24<<10)):                               "HTTP/1.1 431",
			send(s.anonymous, "PUT /v1/registers/till HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n{"): "HTTP/1.1 40",
		} {
			if answer, _ := io.ReadAll(conn); !strings.HasPrefix(string(answer), want) {
				t.Errorf("%s: got %.100q, want %s", line, answer, want)
			}
		}
		s.expect(node, address, line, "", "200")
	}
}
