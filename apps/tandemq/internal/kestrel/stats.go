package kestrel

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/version"
)

// count is a queue, and its stats.
type count struct {
	Queue *queue.Queue
	queue.Stats
}

func countOf(q *queue.Queue) (*count, error) {
	stats, err := q.Stats()
	return &count{q, stats}, err
}

// report replies with what format makes of every queue's stats.
func (c *connection) report(format func(reply []byte, counts []*count) []byte) error {
	c.surveying.Lock()
	counts, err := queue.Survey(c.Store, countOf)
	reply := append(format(nil, counts), "END\r\n"...)
	c.surveying.Unlock()
	if err != nil {
		return err
	}
	return c.write(reply)
}

func (s *server) appendStats(reply []byte, counts []*count) []byte {
	var items int64
	for _, c := range counts {
		items += int64(c.Waiting)
	}
	stat := func(name string, value int64) { reply = fmt.Appendf(reply, "STAT %s %d\r\n", name, value) }
	stat("uptime", int64(time.Since(s.began).Seconds()))
	stat("time", time.Now().Unix())
	reply = fmt.Appendf(reply, "STAT version %s\r\n", version.Tandem())
	stat("curr_items", items)
	stat("total_items", s.stored.Load())
	stat("curr_connections", s.connected.Load())
	stat("total_connections", s.connections.Load())
	stat("cmd_get", s.gets.Load())
	stat("cmd_set", s.sets.Load())
	for _, c := range counts {
		for _, each := range statsOf(c) {
			stat("queue_"+c.Queue.Name()+"_"+each.name, each.value)
		}
	}
	return reply
}

func appendDump(reply []byte, counts []*count) []byte {
	for _, c := range counts {
		reply = fmt.Appendf(reply, "queue '%s' {\r\n", c.Queue.Name())
		for _, each := range statsOf(c) {
			reply = fmt.Appendf(reply, "  %s=%d\r\n", each.name, each.value)
		}
		reply = append(reply, "}\r\n"...)
	}
	return reply
}

type queueStat struct {
	name  string
	value int64
}

func statsOf(c *count) []queueStat {
	var bytes, age int64
	if c.Waiting > 0 {
		// Segments also hold items that have been taken, so this is the waiting items' share by count.
		bytes = int64(float64(c.Bytes) * float64(c.Waiting) / float64(max(c.Next-c.First, c.Waiting)))
		age = c.Queue.LastWait().Milliseconds()
	}
	return []queueStat{
		{"items", int64(c.Waiting)}, {"bytes", bytes}, {"total_items", int64(c.Next - 1)}, {"age", age},
		{"waiters", int64(c.Waiters)}, {"open_transactions", int64(c.InFlight)}, {"skipped_items", int64(c.Skipped)},
	}
}
