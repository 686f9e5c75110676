package nsq

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// A message's frame has a time, a count of attempts and an id before the body.
const (
	idOffset      = 8 + 2
	bodyOffset    = idOffset + gonsq.MsgIDLength
	maxFrameBytes = 64 << 20
)

var errNotNSQ = errors.New("it does not answer as nsqd's TCP port does; for nsqlookupd, give its HTTP port and add lookupd=true")

type frame struct {
	kind int32
	data []byte
}

// readFrame replaces go-nsq's ReadResponse, which would allocate whatever size the server names.
func readFrame(from io.Reader) (frame, error) {
	var head [8]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return frame{}, err
	}
	size, kind := int64(binary.BigEndian.Uint32(head[:]))-4, int32(binary.BigEndian.Uint32(head[4:]))
	switch {
	case kind < gonsq.FrameTypeResponse, kind > gonsq.FrameTypeMessage, size < 0, kind == gonsq.FrameTypeMessage && size < bodyOffset:
		return frame{}, errNotNSQ
	case size > maxFrameBytes:
		return frame{}, fmt.Errorf("nsqd sent %d bytes at once, which is over the limit of %d MiB", size, maxFrameBytes>>20)
	}
	f := frame{kind, make([]byte, size)}
	_, err := io.ReadFull(from, f.data)
	return f, err
}

func (f frame) is(response string) bool {
	return f.kind == gonsq.FrameTypeResponse && string(f.data) == response
}

// id and body are only for a frame that holds a message.
func (f frame) id() gonsq.MessageID { return gonsq.MessageID(f.data[idOffset:bodyOffset]) }
func (f frame) body() []byte        { return f.data[bodyOffset:] }

// refusal is nsqd's own error, such as E_BAD_TOPIC.
type refusal string

func (r refusal) Error() string { return fmt.Sprintf("nsqd answered %.200q", string(r)) }

// explainDenial wraps fabric.ErrDenied if nsqd's auth server has not granted a permission. E_AUTH_FAILED
// is not such a refusal, since nsqd gives it both for a wrong secret and while that server is down.
func explainDenial(err error, permission string) error {
	refused, isRefusal := errors.AsType[refusal](err)
	if isRefusal && strings.HasPrefix(string(refused), "E_UNAUTHORIZED") {
		return fmt.Errorf("%w: the secret needs the permission %s: %w", fabric.ErrDenied, permission, err)
	}
	return err
}
