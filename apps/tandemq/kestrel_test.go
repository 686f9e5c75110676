package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/bradfitz/gomemcache/memcache"
)

var onlyKestrel = []string{"kestrel"}

// converse takes what is sent and what must come back, in turn.
func converse(t *testing.T, conn net.Conn, turns ...string) {
	t.Helper()
	for i := 0; i < len(turns); i += 2 {
		got := make([]byte, len(turns[i+1]))
		_, sendErr := io.WriteString(conn, turns[i])
		n, err := io.ReadFull(conn, got)
		if err = errors.Join(sendErr, err); err != nil || string(got) != turns[i+1] {
			t.Fatalf("%.100q: got %.100q and %v, want %.100q", turns[i], got[:n], err, turns[i+1])
		}
	}
}

func set(queue, item string) string {
	return fmt.Sprintf("set %s 0 0 %d\r\n%s\r\n", queue, len(item), item)
}
func value(queue, item string) string {
	return fmt.Sprintf("VALUE %s 0 %d\r\n%s\r\nEND\r\n", queue, len(item), item)
}

const stored, end = "STORED\r\n", "END\r\n"

func TestKestrel(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyKestrel)
	for name, turns := range map[string][]string{
		"order": {set("a", "1") + set("a/sync", "\r\n"), stored + stored, "get a\r\ngets a\r\nget a\r\n", value("a", "1") + "VALUE a 0 2 2\r\n\r\n\r\n" + end + end},
		"two queues": {
			set("i", "1") + set("j", "2"), stored + stored, "get i/open\r\n", value("i", "1"), "get j/close\r\nget j/abort\r\n", end + end,
			"get j/open\r\n", value("j", "2"), "get j/close\r\nget i/abort\r\n", end + end, "get i\r\nget j\r\n", value("i", "1") + end,
		},
		"flush_expired": {strings.Repeat("set k 0 -1 1 noreply\r\n1\r\n", 3) + set("k", "2"), stored, "flush_expired k\r\nflush_all_expired\r\n", "3\r\n0\r\n", "get k\r\n", value("k", "2")},
		"peek":          {set("b", "1"), stored, "get b/peek\r\n", value("b", "1"), "get b\r\n", value("b", "1"), "get b/peek\r\n", end},
		"reliable":      {set("c", "1") + set("c", "2"), stored + stored, "get c/open\r\n", value("c", "1"), "get c/abort\r\n", end, "get c/open\r\n", value("c", "1"), "get c/open/close\r\n", value("c", "2"), "get c/close\r\n", end, "get c/t=10\r\n", end},
		"expiry":        {"set d 0 -1 1\r\n1\r\nset d 0 2592001 1\r\n2\r\nset d 0 60 1 noreply\r\n3\r\n", stored + stored, "get d\r\n", value("d", "3")},
		"fan-out":       {"get e+x\r\nget e+y\r\n", end + end, set("e", "1"), stored, "get e+x\r\nget e+y\r\nget e\r\n", value("e+x", "1") + value("e+y", "1") + value("e", "1")},
		"removal":       {set("f", "1"), stored, "flush f\r\nget f\r\n", end + end, set("f", "2"), stored, "delete f\r\nget f\r\n", "DELETED\r\n" + end},
		"the sizes":     {set("g", "") + set("g", strings.Repeat("x", 1<<20)), stored + stored, "get g\r\nget g\r\n", value("g", "") + value("g", strings.Repeat("x", 1<<20))},
	} {
		t.Run(name, func(t *testing.T) { converse(t, s.dial("kestrel"), turns...) })
	}
	converse(t, s.dial("kestrel"), set("h", "1")+set("h", "2")+"get h/open\r\n", stored+stored+value("h", "1"))
	contains(t, s.exchange("kestrel", "stats\r\nversion\r\nquit\r\n"), "STAT queue_h_items 1\r\n", "STAT queue_h_open_transactions 1\r\n", "STAT curr_items 1\r\n", "END\r\nVERSION ")
	contains(t, s.exchange("kestrel", "dump_stats\r\n"), "queue 'h' {\r\n  items=1\r\n  bytes=", "total_items=2\r\n  age=", "queue 'k' {\r\n  items=0\r\n  bytes=0\r\n", "}\r\nEND\r\n")
	same(t, "flush_all", s.exchange("kestrel", "flush_all\r\nget h\r\n"), "Flushed all queues.\r\n"+end)
}

func TestAWaiterGetsTheItemOfAConnectionThatEnds(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyKestrel)
	first, second := s.dial("kestrel"), s.dial("kestrel")
	converse(t, first, set("q", "1")+"get q/open\r\n", stored+value("q", "1"))
	converse(t, second, "get q/t=50000\r\n", "")
	s.until("a waiter", func() bool { return strings.Contains(s.exchange("kestrel", "stats\r\n"), "queue_q_waiters 1") })
	first.Close()
	converse(t, second, "", value("q", "1"))
}

func TestLargeItemsDoNotStarveSmallOnes(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyKestrel)
	for range 40 { // more than there is memory for
		converse(t, s.dial("kestrel"), "set q 0 0 1048576\r\n"+strings.Repeat("x", 20_000), "")
	}
	converse(t, s.dial("kestrel"), set("q", "small")+"get q\r\n", stored+value("q", "small"))
}

func TestKestrelsErrorsStoreNothing(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyKestrel)
	for sent, want := range map[string]string{
		"add q 0 0 1\r\na\r\n":       "ERROR\r\n",
		"set q 0 0\r\n":              "CLIENT_ERROR bad command line",
		"set q 0 0 -1\r\n":           "CLIENT_ERROR bad command line",
		"set q 0 0 1048577\r\n":      "CLIENT_ERROR an item may have",
		"set q 0 0 1\r\nab\r\n":      "CLIENT_ERROR bad data chunk",
		"set q 0 0 10\r\nhalf":       "CLIENT_ERROR the command was cut short",
		"set ../q 0 0 1\r\na\r\n":    "CLIENT_ERROR invalid queue name",
		"get q/later\r\n":            "CLIENT_ERROR",
		"get q/peek/open\r\n":        "CLIENT_ERROR",
		strings.Repeat("set ", 1000): "CLIENT_ERROR a line may have",
	} {
		if got := s.exchange("kestrel", sent); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%.40q: got %q, want %q", sent, got, want)
		}
	}
	if stats := s.exchange("kestrel", "stats\r\n"); strings.Contains(stats, "queue_") {
		t.Errorf("a queue was made: %s", stats)
	}
}

func TestGomemcache(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyKestrel)
	client := memcache.New(s.Address("kestrel"))
	client.Timeout = patience
	s.must(client.Ping())
	s.must(client.Set(&memcache.Item{Key: "q", Value: []byte("1"), Flags: 7}))
	s.must(client.Set(&memcache.Item{Key: "q", Value: []byte("2")}))
	item, err := client.Get("q/open")
	s.must(err)
	same(t, "the item", fmt.Sprint(item.Flags, " ", string(item.Value)), "7 1")
	item, err = client.Get("q/close/open/t=100")
	s.must(err)
	same(t, "the next", string(item.Value), "2")
	_, err = client.Get("q/close/open")
	same(t, "an empty queue", err, memcache.ErrCacheMiss)
	s.must(client.Delete("q"))
}
