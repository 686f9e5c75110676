package kestrel

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/transport/secure"
)

// An expiry of more seconds than this is a Unix time.
const maxRelativeExpiry = 30 * 24 * 60 * 60

// request is a command's line.
type request struct {
	verb    string // in lower case
	noReply bool
	queue   string

	// Of a set.
	sync   bool
	flags  uint32
	expiry int64
	size   int

	// Of a get.
	open, close, abort, peek bool
	wait                     time.Duration
}

// words is what is left of a line.
type words string

// next returns "" at the end.
func (w *words) next() string {
	word, rest, _ := strings.Cut(strings.TrimLeft(string(*w), " "), " ")
	*w = words(rest)
	return word
}

// skip passes over a word, if it is next.
func (w *words) skip(word string) bool {
	rest := *w
	if rest.next() != word {
		return false
	}
	*w = rest
	return true
}

// parse takes a line without its end.
func parse(line string) (r request, err error) {
	w := words(line)
	r.verb = strings.ToLower(w.next())
	switch r.verb {
	case "set":
		err = r.parseSet(&w)
	case "get", "gets":
		err = r.parseGet(&w)
	case "delete", "flush", "flush_expired":
		err = r.parseRemoval(&w)
	case "flush_all":
		r.parseEnding(&w)
	case "flush_all_expired", "dump_stats", "stats", "version", "quit":
	default:
		return r, errUnknownCommand
	}
	if extra := w.next(); err == nil && extra != "" {
		err = mistakef("the command should end before %.40q", extra)
	}
	return r, err
}

func (r *request) parseSet(w *words) error {
	r.queue, r.sync = strings.CutSuffix(w.next(), "/sync")
	flags, badFlags := strconv.ParseUint(w.next(), 10, 32)
	expiry, badExpiry := strconv.ParseInt(w.next(), 10, 64)
	size, badSize := strconv.ParseUint(w.next(), 10, 64)
	switch {
	case badFlags != nil || badExpiry != nil || badSize != nil || expiry > math.MaxUint32:
		return mistake("bad command line format: it is set QUEUE[/sync] FLAGS EXPIRY BYTES [noreply], with numbers of 32 bits")
	case size > queue.MaxMessageBytes:
		return mistakef("an item may have %d bytes", queue.MaxMessageBytes)
	}
	r.flags, r.expiry, r.size, r.noReply = uint32(flags), expiry, int(size), w.skip("noreply")
	return queue.CheckName(r.queue)
}

func (r *request) parseGet(w *words) error {
	var options string
	r.queue, options, _ = strings.Cut(w.next(), "/")
	for option := range strings.SplitSeq(options, "/") {
		switch option {
		case "":
		case "open":
			r.open = true
		case "close":
			r.close = true
		case "abort":
			r.abort = true
		case "peek":
			r.peek = true
		default:
			digits, isWait := strings.CutPrefix(option, "t=")
			millis, err := strconv.ParseUint(digits, 10, 32)
			if !isWait || err != nil {
				return mistakef("%.40q is none of open, close, abort, peek and t=MILLISECONDS", option)
			}
			r.wait = time.Duration(millis) * time.Millisecond
		}
	}
	if (r.abort || r.peek) && (r.open || r.close) || r.abort && r.peek {
		return mistake("abort and peek cannot go with open, close or each other")
	}
	return queue.CheckName(r.queue)
}

func (r *request) parseRemoval(w *words) error {
	r.queue = w.next()
	r.parseEnding(w)
	return queue.CheckName(r.queue)
}

// parseEnding allows for the clients that send a delay of zero.
func (r *request) parseEnding(w *words) {
	w.skip("0")
	r.noReply = w.skip("noreply")
}

// envelope returns that of a set's item.
func (r *request) envelope() queue.Envelope {
	e := queue.Envelope{Flags: r.flags}
	switch {
	case r.expiry > maxRelativeExpiry:
		e.Expires = time.Unix(r.expiry, 0)
	case r.expiry > 0:
		e.Expires = time.Now().Add(time.Duration(r.expiry) * time.Second)
	case r.expiry < 0:
		e.Expires = time.Unix(1, 0) // it has expired already
	}
	return e
}

// needs returns the scopes without which the request is refused.
func (r *request) needs() secure.Scopes {
	switch {
	case r.verb == "stats", r.verb == "dump_stats", r.peek:
		return secure.Read
	case r.verb == "set", r.verb == "get", r.verb == "gets":
		return secure.Write
	case r.verb == "version", r.verb == "quit":
		return 0
	}
	return secure.Admin
}
