package kestrel

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/internal/lobby"
	"github.com/tandem-platform/tandem/runtime/app"
)

// A client has this long to read an error.
const lingerTime = time.Second

var (
	errUnknownCommand = errors.New("unknown command")
	// errGone ends a connection with no reply.
	errGone = errors.New("the client has gone")
)

// mistake is an error that is the client's.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

func replyTo(err error) string {
	kind, why := "SERVER_ERROR ", strings.Join(strings.Fields(err.Error()), " ") // one line
	switch _, isMistake := errors.AsType[mistake](err); {
	case errors.Is(err, errUnknownCommand):
		return "ERROR\r\n"
	case isMistake, errors.Is(err, queue.ErrInvalid), errors.Is(err, queue.ErrTooLarge):
		kind = "CLIENT_ERROR "
	case errors.Is(err, app.ErrTermOver):
		why += ", and the command may or may not have taken effect"
	}
	return kind + why + "\r\n"
}

// refuse sends an error, and discards what is still arriving. Closing with that
// unread would reset the connection, and the client might never see why.
func refuse(conn net.Conn, why error) {
	_ = conn.SetDeadline(time.Now().Add(lingerTime)) // if it is closed, so is the write
	if _, err := io.WriteString(conn, replyTo(why)); err != nil {
		return
	}
	if half, ok := conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, conn) // however that ends
	}
}

// turnAway is for a new connection, whose socket has room for the reply.
func turnAway(conn net.Conn, why error) {
	_, _ = io.WriteString(conn, replyTo(why)) // it is closed either way
	lobby.HangUp(conn)
}
