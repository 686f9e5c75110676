// Package watch shows nodes to a person, for "tandem status" and "tandem top".
package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// answer is what one node said, or why it did not.
type answer[T any] struct {
	node  string
	value T
	err   error
	at    time.Time
}

// askAll asks the nodes together, so that those that hang cost one timeout.
func askAll[T any](ctx context.Context, nodes []admin.Node, timeout time.Duration, ask func(admin.Node, context.Context) (T, error)) []answer[T] {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %v", timeout))
	defer cancel()
	answers, _ := pace.Parallel(nodes, func(node admin.Node) (answer[T], error) {
		value, err := ask(node, ctx)
		return answer[T]{node.String(), value, brief(node, err), time.Now()}, nil
	})
	return answers
}

// brief leaves the node's address out of an error, which is shown beside it.
func brief(node admin.Node, err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	if err == nil {
		return nil
	}
	return errors.New(printable.Escape(strings.TrimPrefix(err.Error(), node.String()+": ")))
}

// troubles returns what an operator should know of a node.
func troubles(s admin.Status) (found []string) {
	if s.WaitsFor != "" {
		found = append(found, "waits for "+s.WaitsFor)
	}
	if s.WitnessTrouble != "" {
		found = append(found, "cannot use the witness: "+s.WitnessTrouble)
	}
	if s.PeerTrouble != "" {
		found = append(found, "has no backup: "+s.PeerTrouble)
	}
	if s.Storage.DiskFull != "" {
		found = append(found, "has a full disk: "+s.Storage.DiskFull)
	}
	for _, damage := range s.Storage.Damage {
		found = append(found, "has damage: "+damage)
	}
	if s.Storage.Repaired > 0 {
		found = append(found, fmt.Sprintf("has repaired damaged files, so check its disk (repaired: %d)", s.Storage.Repaired))
	}
	if s.Storage.UncopiedBytes > 0 {
		found = append(found, fmt.Sprintf("has yet to copy about %d MB of retained segments", 1+s.Storage.UncopiedBytes/1e6))
	}
	for _, dir := range s.SetAside {
		found = append(found, "has set aside records that may have been acked, in "+dir)
	}
	for _, m := range s.Migrations {
		found = append(found, fmt.Sprintf("is migrating %s (rows left: %d)", m.Entity, m.Left))
		if m.Failed > 0 {
			found = append(found, fmt.Sprintf("cannot migrate some (rows: %d): %s", m.Failed, m.Failure))
		}
	}
	if s.OlderThanData {
		found = append(found, "runs a program that is older than its data")
	}
	if s.FullOutbox != "" {
		found = append(found, "holds senders back until channel "+s.FullOutbox+" is read")
	}
	if s.Resharding != "" {
		found = append(found, "is paused until a reshard to "+s.Resharding+" is finished")
	}
	if s.Mismatches > 0 {
		found = append(found, fmt.Sprintf("has found its backup's state different from its own (mismatches: %d)", s.Mismatches))
	}
	if s.Gaps > 0 {
		found = append(found, fmt.Sprintf("has seen a source skip or go back (gaps: %d)", s.Gaps))
	}
	return found
}

// outboxes returns the channels that hold messages. Dead letters are shown apart.
func outboxes(s admin.Status) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.OutboxMessages)), func(channel string) bool {
		return channel == model.DeadLetters || s.OutboxMessages[channel] == 0
	})
}
