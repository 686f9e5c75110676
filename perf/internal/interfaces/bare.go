package interfaces

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/rpc"
)

// BareCommand is the hidden command with which the program must run ServeBare.
const BareCommand = "bare-server"

const jsonLines = "application/x-ndjson"

type bareAddresses struct{ tcp, rpc, http string }

// Echo is the service of the baseline for calls.
type Echo struct{}

// Echo replies with the payload.
func (Echo) Echo(payload []byte, reply *[]byte) error {
	*reply = payload
	return nil
}

// ServeBare serves the baselines until ctx ends, at three addresses: for TCP, net/rpc and net/http.
func ServeBare(ctx context.Context, addresses []string) error {
	var listeners []net.Listener
	for _, address := range addresses {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return err
		}
		listeners = append(listeners, listener)
	}
	if err := rpc.Register(Echo{}); err != nil {
		return err
	}
	go discardAll(listeners[0])
	go rpc.Accept(listeners[1])
	server := &http.Server{Handler: http.HandlerFunc(answerBare)}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listeners[2]); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func discardAll(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, conn) // the client reports any failure
		conn.Close()
	}
}

// answerBare reads a body, and answers each line of a batch.
func answerBare(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
	case r.Header.Get("Content-Type") == jsonLines:
		_, _ = w.Write(bytes.Repeat([]byte(`{"line":1000,"status":204}`+"\n"), bytes.Count(body, []byte("\n")))) // the client counts them
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}
