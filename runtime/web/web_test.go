package web

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestGuard(t *testing.T) {
	loopback, everywhere := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, &net.TCPAddr{IP: net.IPv4zero}
	for _, c := range []struct {
		listening            net.Addr
		method, host, origin string
		want                 int
	}{
		{loopback, "GET", "127.0.0.1:80", "", 200},
		{loopback, "GET", "[::1]:80", "", 200},
		{loopback, "GET", "LocalHost.", "", 200},
		{loopback, "POST", "app.localhost:80", "http://app.localhost:80", 200},
		{loopback, "POST", "localhost:80", "http://page.invalid", 403},
		{loopback, "GET", "page.invalid:80", "", 403},
		{loopback, "GET", "localhost.page.invalid", "", 403},
		{loopback, "POST", "page.invalid:80", "http://page.invalid:80", 403},
		{everywhere, "POST", "node.invalid:80", "", 200},
		{everywhere, "POST", "node.invalid:80", "http://page.invalid", 403},
	} {
		request, response := httptest.NewRequestWithContext(t.Context(), c.method, "/", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		guard(c.listening, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("%+v: got %d %s", c, response.Code, response.Body)
		}
	}
}

type countedConn struct {
	net.Conn
	closes int
}

func (c *countedConn) Close() error {
	c.closes++
	return nil
}

func TestConnectionsOverTheLimitAreClosed(t *testing.T) {
	note, conns := limitConnections(maxConnections), make([]countedConn, maxConnections+3)
	serve := func(i int) {
		note(&conns[i], http.StateNew)
		note(&conns[i], http.StateActive)
	}
	const idle, refused, late = 7, maxConnections + 1, maxConnections + 2
	for i := range maxConnections {
		serve(i)
	}
	note(&conns[idle], http.StateIdle)
	serve(maxConnections)
	note(&conns[idle], http.StateClosed)
	serve(refused)
	note(&conns[refused], http.StateClosed)
	note(&conns[0], http.StateHijacked)
	serve(late)
	for i, conn := range conns {
		if closed := conn.closes > 0; closed != (i == idle || i == refused) {
			t.Errorf("connection %d: closed is %v", i, closed)
		}
	}
}

func TestARequestUnderWayOutlivesAStop(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	listener, err := Listen(ctx, ":0")
	if err != nil {
		t.Fatal(err)
	}
	watched, stopped := watchedListener{listener, make(chan struct{})}, make(chan error, 1)
	go func() {
		stopped <- Serve(ctx, watched, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			stop()
			<-watched.closed
			_, _ = io.WriteString(w, "done")
		}))
	}()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String(), nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "done" || <-stopped != nil {
		t.Errorf("got %q, error %v", body, err)
	}
}

type watchedListener struct {
	net.Listener
	closed chan struct{}
}

func (l watchedListener) Close() error {
	close(l.closed)
	return l.Listener.Close()
}
