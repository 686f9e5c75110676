package mqtt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// These are the packets that a writer needs, by their first byte. paho speaks only MQTT 3.1.1.
const (
	connectPacket    = 0x10
	connackPacket    = 0x20
	publishPacket    = 0x30 | atLeastOnce<<1
	pubackPacket     = 0x40
	pingPacket       = 0xC0
	pongPacket       = 0xD0
	disconnectPacket = 0xE0
)

// version is a protocol level.
type version byte

const (
	version311 version = 4
	version5   version = 5
)

const (
	maxAnswerBytes = 64 << 10
	maxTextBytes   = 1<<16 - 1
)

var errNotMQTT = errors.New("it does not answer as an MQTT broker does")

func appendText(b []byte, text string) []byte {
	b = binary.BigEndian.AppendUint16(b, uint16(len(text)))
	return append(b, text...)
}

func (v version) appendNoProperties(b []byte) []byte {
	if v == version5 {
		return append(b, 0)
	}
	return b
}

// connect returns a CONNECT that asks for no lasting session.
func (v version) connect(id, user, password string, keepAliveSeconds uint16) []byte {
	const cleanStart, hasPassword, hasUser = 0x02, 0x40, 0x80
	flags := byte(cleanStart)
	payload := appendText(nil, id)
	if user != "" {
		flags |= hasUser
		payload = appendText(payload, user)
	}
	if user != "" && password != "" {
		flags |= hasPassword
		payload = appendText(payload, password)
	}
	body := append(appendText(nil, "MQTT"), byte(v), flags)
	body = binary.BigEndian.AppendUint16(body, keepAliveSeconds)
	body = append(v.appendNoProperties(body), payload...)
	return append(binary.AppendUvarint([]byte{connectPacket}, uint64(len(body))), body...)
}

func (v version) appendPublish(b []byte, topic string, id uint16, payload []byte) []byte {
	size := 2 + len(topic) + 2 + len(payload)
	if v == version5 {
		size++
	}
	b = binary.AppendUvarint(append(b, publishPacket), uint64(size))
	b = binary.BigEndian.AppendUint16(appendText(b, topic), id)
	return append(v.appendNoProperties(b), payload...)
}

// readAnswer returns the next packet that is not the answer to a ping. Its body is valid until the next read.
func readAnswer(from *bufio.Reader) (kind byte, body []byte, err error) {
	for {
		kind, err = from.ReadByte()
		if err != nil {
			return 0, nil, err
		}
		size, err := binary.ReadUvarint(from)
		if err != nil {
			return 0, nil, err
		} else if size > maxAnswerBytes {
			return 0, nil, errNotMQTT
		}
		body, err = from.Peek(int(size))
		if err != nil {
			return 0, nil, io.ErrUnexpectedEOF
		}
		_, _ = from.Discard(len(body)) // it has them
		if kind != pongPacket {
			return kind, body, nil
		}
	}
}

// limits are what a broker asks of a client in its CONNACK. Zero means that it names none.
type limits struct {
	unconfirmed      int
	packetBytes      int
	keepAliveSeconds int
	onlyQoS0         bool
}

// parseLimits reads a CONNACK's properties, with their length.
func parseLimits(b []byte) (l limits, err error) {
	const serverKeepAlive, receiveMaximum, maximumQoS, maximumPacketSize = 0x13, 0x21, 0x24, 0x27
	size, n := binary.Uvarint(b)
	if n <= 0 || size != uint64(len(b)-n) {
		return l, errNotMQTT
	}
	for b = b[n:]; len(b) > 0; {
		id, value := b[0], b[1:]
		size := propertyBytes(id, value)
		if size == 0 || size > len(value) {
			return l, fmt.Errorf("%w: its property %#x cannot be read", errNotMQTT, id)
		}
		switch id {
		case serverKeepAlive:
			l.keepAliveSeconds = int(binary.BigEndian.Uint16(value))
		case receiveMaximum:
			l.unconfirmed = int(binary.BigEndian.Uint16(value))
		case maximumQoS:
			l.onlyQoS0 = value[0] == 0
		case maximumPacketSize:
			l.packetBytes = int(min(binary.BigEndian.Uint32(value), 1<<30))
		}
		b = value[size:]
	}
	return l, nil
}

// propertyBytes returns the size of the value at the start of b, or 0 for a property that no CONNACK has.
// The ids are in section 3.2.2.3 of MQTT 5.
func propertyBytes(id byte, b []byte) int {
	textBytes := func(b []byte) int {
		if len(b) < 2 {
			return 2
		}
		return 2 + int(binary.BigEndian.Uint16(b))
	}
	switch id {
	case 0x24, 0x25, 0x28, 0x29, 0x2A:
		return 1
	case 0x13, 0x21, 0x22:
		return 2
	case 0x11, 0x27:
		return 4
	case 0x12, 0x15, 0x16, 0x1A, 0x1C, 0x1F:
		return textBytes(b)
	case 0x26: // a name and a value
		name := textBytes(b)
		return name + textBytes(b[min(name, len(b)):])
	}
	return 0
}
