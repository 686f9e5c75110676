package sim

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/shard"
)

// shardChecker is tally.Keeper in plain Go, on one machine that never fails.
type shardChecker struct {
	*world
	accounts  []*tallyAccount
	byName    map[string]*tallyAccount
	owners    map[int]*shard.Owners // by the number of shards
	raises    uint64
	reminders map[tally.Reminder]bool // that are yet to come
	expected  int                     // totals, reminders and wires, in all
	seen      int
	onLanded  func(payload []byte)
}

type tallyAccount struct {
	sender  int
	next    tally.Total   // the account, after all that has been sent
	awaited []tally.Total // in order
}

func newShardChecker(w *world) *shardChecker {
	return &shardChecker{world: w, owners: map[int]*shard.Owners{}, byName: map[string]*tallyAccount{}, reminders: map[tally.Reminder]bool{}}
}

func (c *shardChecker) expectAdd(sender int, add tally.Add) {
	account := c.byName[add.Account]
	if account == nil {
		account = &tallyAccount{sender: sender, next: tally.Total{Account: add.Account}}
		c.byName[add.Account] = account
		c.accounts = append(c.accounts, account)
	}
	total := &account.next
	total.Count++
	total.Raises = c.raises
	total.Notes += uint64(len(add.Note))
	total.Recent = max(total.Count, 3) - 2
	account.awaited = append(account.awaited, *total)
	c.expected++
	if add.Remind {
		c.reminders[tally.Reminder{Account: add.Account, Count: total.Count}] = true
		c.expected++
	}
}

func (c *shardChecker) expectRaise() {
	c.raises++
	for _, account := range c.accounts {
		account.next.Bonus++
	}
}

func (c *shardChecker) onOutput(from shard.Place, m transport.Message) {
	c.seen++
	switch m.Type {
	case tally.TypeOfReminder:
		c.onReminder(from, m.Payload)
	case tally.TypeOfLanded:
		c.onLanded(m.Payload)
	default:
		c.onTotal(from, m.Payload)
	}
}

func (c *shardChecker) onTotal(from shard.Place, payload []byte) {
	var got tally.Total
	err := got.Decode(payload)
	account := c.byName[got.Account]
	if err != nil || account == nil || len(account.awaited) == 0 {
		c.failf("%v sent %+v, which no message accounts for; error %v", from, got, err)
		return
	}
	want := account.awaited[0]
	account.awaited = account.awaited[1:]
	if account.sender != 0 { // its messages are in no order with the broadcasts
		want.Bonus = got.Bonus
		want.Raises = got.Raises
	}
	if got != want || !c.owns(from, got.Account) {
		c.failf("%v sent %+v, want %+v from its owner", from, got, want)
	}
}

func (c *shardChecker) onReminder(from shard.Place, payload []byte) {
	var got tally.Reminder
	err := got.Decode(payload)
	if err != nil || !c.reminders[got] || !c.owns(from, got.Account) {
		c.failf("%v sent the reminder %+v, which is a repeat, or another shard's; error %v", from, got, err)
	}
	delete(c.reminders, got)
}

func (c *shardChecker) owns(place shard.Place, account string) bool {
	if c.owners[place.Count] == nil {
		c.owners[place.Count] = shard.OwnersAmong(place.Count)
	}
	return int(c.owners[place.Count][shard.Of([]byte(account))]) == place.Index
}

// census returns what a shard must hold once every message has been handled.
func (c *shardChecker) census(place shard.Place) tally.Census {
	census := tally.Census{Raises: c.raises, Started: 1}
	for _, account := range c.accounts {
		if c.owns(place, account.next.Account) {
			census.Accounts++
		}
	}
	return census
}

func (c *shardChecker) complete() bool { return c.seen == c.expected }

func (c *shardChecker) lacks() string {
	return fmt.Sprintf("%d outputs have not come, of which %d are reminders", c.expected-c.seen, len(c.reminders))
}
