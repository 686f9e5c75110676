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
	note, conn := limitConnections(), new(countedConn)
	for range maxConnections + 1 {
		note(conn, http.StateNew)
	}
	note(conn, http.StateClosed)
	note(conn, http.StateClosed)
	if note(conn, http.StateNew); conn.closes != 1 {
		t.Errorf("%d were closed, want 1", conn.closes)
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
