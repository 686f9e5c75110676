// Package topics names those to which results go, on tandemq or NSQ.
package topics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/nsq"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
)

// The topics that have no label's name, and the kinds that are followed by a name.
const (
	All        = "all"
	Group      = "group."
	Trend      = "trend."
	Subscriber = "subscriber."
	symbol     = "symbol."
)

// NSQ allows 64 bytes in all.
const maxPrefixBytes, maxSymbolBytes = 20, 36

// Broker is a URL whose topic begins the names of all of ours.
type Broker struct {
	*fabric.Topic
	base, parameters string
}

// Parse reads tandemq://ADDR/PREFIX or nsq://ADDR/PREFIX.
func Parse(url string) (*Broker, error) {
	topic, err := fabric.Parse(url, tandemq.Driver(), nsq.Driver())
	if err != nil {
		return nil, err
	}
	base, parameters, _ := strings.Cut(url, "?")
	if prefix := base[strings.LastIndexByte(base, '/')+1:]; len(prefix) > maxPrefixBytes || escape(prefix) != prefix {
		return nil, fmt.Errorf("%v: the prefix of its topics may have up to %d letters, digits, dots and hyphens", topic, maxPrefixBytes)
	}
	return &Broker{topic, base, parameters}, nil
}

// Open returns one of its topics.
func (b *Broker) Open(name string) (*fabric.Topic, error) {
	return fabric.Parse(b.base+"."+name+"?"+b.parameters, tandemq.Driver(), nsq.Driver())
}

// OfSymbol returns the name of a symbol's. No two symbols have the same.
func OfSymbol(s market.Symbol) string {
	name := escape(s.String())
	if len(name) > maxSymbolBytes {
		name = fmt.Sprintf("%s__%016x", name[:maxSymbolBytes-18], xxhash.Sum64String(name))
	}
	return symbol + name
}

func escape(text string) string {
	var b []byte
	for _, c := range []byte(text) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '-' {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, "_%02X", c)
		}
	}
	return string(b)
}

// Named returns a topic's name from what a user has typed.
func Named(text string) (string, error) {
	lower := strings.ToLower(text)
	if slices.Contains([]string{All, "first", "rise", "drop", "flat"}, lower) {
		return lower, nil
	} else if len(text) > len(symbol) && strings.EqualFold(text[:len(symbol)], symbol) {
		s, err := market.SymbolOf(text[len(symbol):])
		return OfSymbol(s), err
	}
	for _, kind := range []string{Group, Trend, Subscriber} {
		if name, found := strings.CutPrefix(lower, kind); found {
			_, err := market.NameOf(name)
			return lower, err
		}
	}
	return "", fmt.Errorf("there is no topic %.40q; there are all, first, rise, drop, flat, symbol.SYMBOL, group.NAME, trend.NAME and subscriber.NAME", text)
}
