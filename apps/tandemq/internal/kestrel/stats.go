package kestrel

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/census"
	"github.com/tandem-platform/tandem/runtime/version"
)

func (c *connection) stats() error {
	reply, err := c.describe()
	if err != nil {
		return err
	}
	return c.write(reply)
}

func (s *server) describe() (reply []byte, err error) {
	s.surveying.Lock()
	defer s.surveying.Unlock()
	counts, err := census.Take(s.Store)
	if err != nil {
		return nil, err
	}
	var items int64
	for i := range counts {
		items += int64(counts[i].Waiting)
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
	for i := range counts {
		count, prefix := &counts[i], "queue_"+counts[i].Queue.Name()
		stat(prefix+"_items", int64(count.Waiting))
		stat(prefix+"_waiters", int64(count.Waiters))
		stat(prefix+"_open_transactions", int64(count.InFlight))
		stat(prefix+"_skipped_items", int64(count.Skipped))
	}
	return append(reply, "END\r\n"...), nil
}
