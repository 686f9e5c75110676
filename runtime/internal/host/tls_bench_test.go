package host_test

import (
	"testing"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/sim/ledger"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// BenchmarkTLS gives the cost of TLS: for each message of a stream, and for one call at a time.
func BenchmarkTLS(b *testing.B) {
	for _, mode := range []string{"plain", "tls"} {
		start := func(b *testing.B) (addresses string, options client.Options) {
			first, second, addresses := newPair(b, false)
			if mode == "tls" {
				r := newRealm(b)
				r.enrol(first, "pair")
				r.enrol(second, "pair")
				options = r.with(secure.Write)
			}
			first.start().awaitRole(admin.Primary)
			second.start()
			first.awaitLog("with a backup in sync")
			return addresses, options
		}
		b.Run("stream/"+mode, func(b *testing.B) {
			addresses, options := start(b)
			orders, entries := dialWith(b, addresses, options), subscribe(b, addresses, options)
			const round = 10_000
			b.ResetTimer()
			for done := 0; done < b.N; done += round {
				count := min(round, b.N-done)
				deposit(b, orders, count)
				expectResults(b, entries, int64(done+1), int64(done+count))
				entries.Ack()
			}
		})
		b.Run("call/"+mode, func(b *testing.B) {
			addresses, options := start(b)
			calls, err := ledger.Calls.Connect(b.Context(), addresses, options)
			must(b, err)
			defer calls.Close()
			for b.Loop() {
				if _, err := calls.Bump(b.Context(), &ledger.Bump{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
