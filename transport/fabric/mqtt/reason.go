package mqtt

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// reason is the code in a CONNACK, a PUBACK or a DISCONNECT. Those from 1 to 5 are MQTT 3.1.1's.
type reason byte

const (
	success           reason = 0
	oldBadVersion     reason = 1
	oldBadCredentials reason = 4
	oldNotAuthorized  reason = 5
	noSubscribers     reason = 0x10
	badVersion        reason = 0x84
	badCredentials    reason = 0x86
	notAuthorized     reason = 0x87
	banned            reason = 0x8A
	takenOver         reason = 0x8E
	packetTooLarge    reason = 0x95
	quotaExceeded     reason = 0x97
)

var errOldBroker = errors.New("the broker hung up, or does not speak this version of MQTT")

func (b *broker) connectError(code reason) error {
	switch code {
	case success:
		return nil
	case oldBadVersion, badVersion:
		return errOldBroker
	case oldBadCredentials, oldNotAuthorized, badCredentials, notAuthorized, banned:
		return fmt.Errorf("%w: to connect as the user %q; check the password too", fabric.ErrDenied, b.User)
	}
	return fmt.Errorf("the broker refused the connection, with the code %#x", byte(code))
}

// publishError returns nil only if the message counts as confirmed.
func (b *broker) publishError(code reason) error {
	switch {
	case code == success, code == noSubscribers && b.mayGoUnheard:
		return nil
	case code == noSubscribers:
		return errors.New("nobody has subscribed to the topic, so the broker would discard the message; start its reader, or add subscribers=optional")
	case code == notAuthorized:
		return fmt.Errorf("%w: to publish to %s as the user %q", fabric.ErrDenied, b.Topic, b.User)
	case code == packetTooLarge:
		return fabric.ErrTooLarge
	case code == quotaExceeded:
		return errors.New("the broker refused the message, because a quota is used up")
	case code == takenOver:
		return errors.New("another client took the publisher's id")
	}
	return fmt.Errorf("the broker refused the message, with the code %#x", byte(code))
}
