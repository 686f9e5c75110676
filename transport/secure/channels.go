package secure

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Channels confines a credential to some of an app's channels. It is their names, separated by commas.
// The empty value confines nothing.
type Channels string

const maxChannelsBytes = 1024

var channelList = regexp.MustCompile(`^[A-Za-z][\w-]*(,[A-Za-z][\w-]*)*$`)

// Allows reports whether a credential that is confined to c may use a channel.
func (c Channels) Allows(channel string) bool {
	return c == "" || slices.Contains(strings.Split(string(c), ","), channel)
}

// Check returns an error unless a credential that has the scopes can be confined to c.
func (c Channels) Check(scopes Scopes) error {
	switch {
	case c == "":
		return nil
	case len(c) > maxChannelsBytes || !channelList.MatchString(string(c)):
		return fmt.Errorf("%.80q is not a list of channels, such as orders,receipts, of up to %d bytes", c, maxChannelsBytes)
	case scopes.Has(Admin):
		return errors.New("the scope admin covers a whole app, so it cannot be confined to channels")
	}
	return nil
}
