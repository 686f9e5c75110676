package fabrics

import (
	"fmt"

	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
)

// takeInAnyOrder is take for a broker that may reorder and repeat: it reads until count more pings have been answered.
func (r *rig) takeInAnyOrder(from receiver, count uint64, ack bool) error {
	for count > 0 {
		m, err := from.Next(r.ctx)
		if err != nil {
			return fmt.Errorf("after %d of %d pongs: %w", len(r.handled), r.sent.Load(), err)
		}
		var pong echo.Pong
		if err := pong.Decode(m.Payload); err != nil {
			return err
		} else if pong.Number >= r.sent.Load() || pong.Number%keys != uint64(pong.Key) {
			return fmt.Errorf("pong %d of key %d answers no ping", pong.Number, pong.Key)
		} else if !r.handled[pong.Number] {
			r.handled[pong.Number] = true
			r.next[pong.Key]++
			count--
		}
		if ack {
			from.Ack()
		}
	}
	return nil
}

// expectFromEach reads until every pong of several apps has come. Each app has a key of its own.
func (r *rig) expectFromEach(from receiver, apps, each int) {
	for seen := map[[2]uint64]bool{}; len(seen) < apps*each; from.Ack() {
		m, err := from.Next(r.ctx)
		r.must(err)
		var pong echo.Pong
		if r.must(pong.Decode(m.Payload)); int(pong.Key) >= apps || int(pong.Number) >= each {
			r.Fatalf("app %d sent no pong %d", pong.Key, pong.Number)
		}
		seen[[2]uint64{uint64(pong.Key), pong.Number}] = true
	}
}
