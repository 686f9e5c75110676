package move

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/runtime/internal/control"
)

// Version is that of steps and answers. Each is this byte, and then MessagePack.
const Version = 2

// Encode returns the form in which a step or an answer travels.
func Encode[T Step | Answer](message *T) ([]byte, error) {
	return control.Append([]byte{Version}, message)
}

// Decode is the reverse of Encode.
func Decode[T Step | Answer](data []byte) (message T, err error) {
	if len(data) == 0 {
		return message, errors.New("a step of a reshard is empty")
	}
	version := data[0]
	if version == '{' {
		version = 1 // which was JSON
	}
	if version != Version {
		return message, fmt.Errorf("this node takes version %d of a reshard's steps, not version %d; use the tandem command of the node's own release", Version, version)
	}
	message, err = control.Decode[T](data[1:])
	if err != nil {
		return message, fmt.Errorf("a step of a reshard is malformed: %w", err)
	}
	return message, nil
}
